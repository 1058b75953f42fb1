// One FFT per SIMD lane. The lanes never meet, so there is no shuffle, and the output is left in
// the order that LanePlan::mode_at describes, so there is no reordering either.
#pragma once

#include "epicycle/detail/butterflies.hpp"
#include "fft/lane_plan.hpp"
#include "runtime/cpu/simd.hpp"

namespace epicycle::EPICYCLE_ISA {

template <class T, Direction Sign>
class LaneFFT {
 public:
  using Cell = Complex<Vector<T>>;

  /// Transforms `cells` in place. Those from `filled` on count as zero, and are not read.
  static void transform(const fft::LanePlan<T>& plan, Cell* cells, int filled) {
    const int quarter = plan.size() / 4;
    const int whole = filled / quarter;
    const int split = filled % quarter;
    pruned_pass(whole + 1, cells, quarter, plan.twiddles(), 0, split);
    pruned_pass(whole, cells, quarter, plan.twiddles(), split, quarter);
    descend(cells, quarter, plan.twiddles() + 3 * quarter);
  }

 private:
  /// Radix-4 butterflies `begin` to `end`, in which only the first `Live` inputs are not zero.
  template <int Live>
  static void pass(Cell* cells, std::ptrdiff_t quarter, const Complex<T>* twiddles, int begin,
                   int end) {
    for (std::ptrdiff_t j = begin; j < end; ++j) {
      Cell v[4];
      EPICYCLE_UNROLL
      for (int r = 0; r < 4; ++r) v[r] = r < Live ? cells[j + r * quarter] : Cell{};
      detail::dft<Sign>(v);
      cells[j] = v[0];
      EPICYCLE_UNROLL
      for (int r = 1; r < 4; ++r) {
        const Complex<T>& root = twiddles[3 * j + r - 1];
        cells[j + r * quarter] =
            v[r] * Complex<T>{root.re, Sign == Direction::inverse ? root.im : -root.im};
      }
    }
  }

  static void pruned_pass(int live, Cell* cells, int quarter, const Complex<T>* twiddles, int begin,
                          int end) {
    constexpr decltype(&pass<0>) kPasses[] = {pass<0>, pass<1>, pass<2>, pass<3>, pass<4>};
    if (begin < end) kPasses[live](cells, quarter, twiddles, begin, end);
  }

  template <int N>
  static void leaves(Cell* cells) {
    for (const Cell* end = cells + 4 * N; cells < end; cells += N) {
      Cell v[N];
      EPICYCLE_UNROLL
      for (int i = 0; i < N; ++i) v[i] = cells[i];
      detail::dft<Sign>(v);
      EPICYCLE_UNROLL
      for (int i = 0; i < N; ++i) cells[i] = v[i];
    }
  }

  /// Transforms four neighbouring runs of `size` cells, depth first so that each stays in cache.
  static void descend(Cell* cells, int size, const Complex<T>* twiddles) {
    constexpr int kLeaf = fft::LanePlan<T>::kLargestLeaf;
    if (size == kLeaf) {
      leaves<kLeaf>(cells);
    } else if (size < kLeaf) {
      leaves<kLeaf / 2>(cells);
    } else {
      const int quarter = size / 4;
      for (int run = 0; run < 4; ++run, cells += size) {
        pass<4>(cells, quarter, twiddles, 0, quarter);
        descend(cells, quarter, twiddles + 3 * quarter);
      }
    }
  }
};

}  // namespace epicycle::EPICYCLE_ISA
