// One FFT per SIMD lane. The lanes never meet, so there is no shuffle, and the output is left in
// the order that LanePlan::slots describes, so there is no reordering either.
#pragma once

#include "epicycle/detail/butterflies.hpp"
#include "fft/lane_plan.hpp"
#include "runtime/cpu/simd.hpp"

namespace epicycle::EPICYCLE_ISA {

template <class T, Direction Sign>
class LaneFFT {
 public:
  using Cell = Complex<Vector<T>>;

  /// Transforms `cells` in place.
  static void transform(const fft::LanePlan<T>& plan, Cell* cells) {
    descend(cells, plan.size(), 1, plan.twiddles());
  }

  /// For a power of two from 32 on. The cells from `filled` on count as zero, and are not read.
  static void transform(const fft::LanePlan<T>& plan, Cell* cells, int filled) {
    const int quarter = plan.size() / 4;
    const int whole = filled / quarter;
    const int split = filled % quarter;
    pruned_pass(whole + 1, cells, quarter, plan.twiddles(), 0, split);
    pruned_pass(whole, cells, quarter, plan.twiddles(), split, quarter);
    descend(cells, quarter, 4, plan.twiddles() + 3 * quarter);
  }

 private:
  /// Butterflies `begin` to `end`, in which only the first `Live` inputs are not zero.
  template <int Radix, int Live = Radix>
  static void pass(Cell* cells, std::ptrdiff_t stride, const Complex<T>* twiddles, int begin,
                   int end) {
    for (std::ptrdiff_t j = begin; j < end; ++j) {
      Cell v[Radix];
      EPICYCLE_UNROLL
      for (int r = 0; r < Radix; ++r) v[r] = r < Live ? cells[j + r * stride] : Cell{};
      detail::dft<Sign>(v);
      cells[j] = v[0];
      EPICYCLE_UNROLL
      for (int r = 1; r < Radix; ++r) {
        const Complex<T>& root = twiddles[(Radix - 1) * j + r - 1];
        cells[j + r * stride] = v[r] * (Sign == Direction::inverse ? root : conjugate(root));
      }
    }
  }

  static void pruned_pass(int live, Cell* cells, int quarter, const Complex<T>* twiddles, int begin,
                          int end) {
    constexpr decltype(&pass<4>) kPasses[] = {pass<4, 0>, pass<4, 1>, pass<4, 2>, pass<4, 3>,
                                              pass<4>};
    if (begin < end) kPasses[live](cells, quarter, twiddles, begin, end);
  }

  template <int N>
  static void leaves(Cell* cells, int count) {
    for (const Cell* end = cells + count * N; cells < end; cells += N) {
      Cell v[N];
      EPICYCLE_UNROLL
      for (int i = 0; i < N; ++i) v[i] = cells[i];
      detail::dft<Sign>(v);
      EPICYCLE_UNROLL
      for (int i = 0; i < N; ++i) cells[i] = v[i];
    }
  }

  template <int Radix>
  static void split(Cell* cells, int size, int runs, const Complex<T>* twiddles) {
    const int part = size / Radix;
    for (int run = 0; run < runs; ++run, cells += size) {
      pass<Radix>(cells, part, twiddles, 0, part);
      descend(cells, part, Radix, twiddles + (Radix - 1) * part);
    }
  }

  /// Transforms neighbouring runs of `size` cells, depth first so that each stays in cache.
  static void descend(Cell* cells, int size, int runs, const Complex<T>* twiddles) {
    switch (fft::LanePlan<T>::radix_for(size)) {
      case 5:
        return split<5>(cells, size, runs, twiddles);
      case 4:
        return split<4>(cells, size, runs, twiddles);
      case 3:
        return split<3>(cells, size, runs, twiddles);
      default:
        return size == 16  ? leaves<16>(cells, runs)
               : size == 8 ? leaves<8>(cells, runs)
                           : leaves<4>(cells, runs);
    }
  }
};

}  // namespace epicycle::EPICYCLE_ISA
