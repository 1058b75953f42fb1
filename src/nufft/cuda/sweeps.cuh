// The two kernels of pencil.cuh, which mirror each other.
#pragma once

#include "nufft/cuda/pencil.cuh"
#include "runtime/cuda/sums.cuh"

namespace epicycle::nufft::gpu {

/// A team's points, a round at a time: each thread evaluates one, and all then use each in turn.
template <class T, int D, int Width>
class Rounds {
 public:
  using Shape = Team<T, D, Width>;
  using Taps = typename Shape::Taps;
  static constexpr int kTeams = Shape::kBlockThreads / Shape::kThreads;

  struct Storage {
    Taps taps[Shape::kThreads];
    float keeps_teams_off_one_bank[8];
  };

  __device__ explicit Rounds(const Sweep<T, D, Width>& job)
      : job_(job),
        first_((std::int64_t{blockIdx.x} * kTeams + threadIdx.x / Shape::kThreads) * job.per_team) {
  }

  /// Calls round(taps, the index of this thread's point, whether it is one). All of a warp's teams
  /// make the same number of rounds; past the end they repeat the last point.
  template <bool Reads, class Round>
  __device__ __forceinline__ void for_each(const Complex<T>* values, Round round) const {
    const std::int64_t warps_first = __shfl_sync(~0U, first_, 0);
    const auto length =
        static_cast<int>(min(job_.count - warps_first, std::int64_t{job_.per_team}));
    std::uint32_t next = index_at(0);
    for (int done = 0; done < length; done += Shape::kThreads) {
      const std::uint32_t index = next;
      const KeyedPoint<T, D> point = job_.points[index];
      next = index_at(min(done + Shape::kThreads, length - 1));
      const Complex<T> value = Reads ? values[index] : Complex<T>{};
      const bool real = first_ + done + Shape::lane() < job_.count;
      if constexpr (D == 1) {
        Taps taps;
        Shape::evaluate(job_.kernel, point, taps);
        taps.strength = real ? value : Complex<T>{};
        round(&taps, index, real);
      } else {
        __shared__ Storage storage[kTeams];
        Taps* taps = storage[threadIdx.x / Shape::kThreads].taps;
        __syncwarp();
        Shape::evaluate(job_.kernel, point, taps[Shape::lane()]);
        if (Reads) taps[Shape::lane()].strength = real ? value : Complex<T>{};
        __syncwarp();
        round(taps, index, real);
      }
    }
  }

  [[nodiscard]] __device__ std::uint32_t first_key() const {
    return job_.points[job_.order[min(first_, job_.count - std::int64_t{1})]].key;
  }

 private:
  [[nodiscard]] __device__ std::uint32_t index_at(int done) const {
    return job_.order[min(first_ + done + Shape::lane(), job_.count - std::int64_t{1})];
  }

  const Sweep<T, D, Width>& job_;
  std::int64_t first_;
};

template <class T, int D, int Width>
__global__ void __launch_bounds__(Team<T, D, Width>::kBlockThreads)
    spread_kernel(const __grid_constant__ Sweep<T, D, Width> job) {
  using Shape = Team<T, D, Width>;
  const Grid& grid = job.keys.grid;
  const Complex<T>* strengths = job.values + blockIdx.y * job.values_each;
  Complex<T>* cells = job.grids + blockIdx.y * grid.count();
  const Rounds<T, D, Width> rounds(job);

  for (int sweep = 0; sweep < Shape::kSweeps; ++sweep) {
    Complex<T> window[Shape::kColumns][Width] = {};
    Cursor<T, D, Width> cursor;
    std::uint32_t key = rounds.first_key();
    cursor.seek(job.keys, key, sweep);
    const auto slide = [&](std::uint32_t steps) {
#pragma unroll 1
      for (; steps > 0; --steps, cursor.step(grid)) {
#pragma unroll
        for (int c = 0; c < Shape::kColumns; ++c) {
          add_atomically(cells + cursor.cell(grid, c), window[c][0]);
#pragma unroll
          for (int i = 0; i < Width; ++i)
            window[c][i] = i + 1 < Width ? window[c][i + 1] : Complex<T>{};
        }
      }
    };
    rounds.template for_each<true>(
        strengths, [&](const typename Shape::Taps* each, std::uint32_t /*own*/, bool /*real*/) {
#pragma unroll 2
          for (int p = 0; p < Shape::kThreads; ++p) {
            const auto& taps = each[p];
            if (const std::uint32_t steps = taps.key - key; steps != 0) {
              slide(min(steps, unsigned{Width}));
              key = taps.key;
              if (steps > unsigned{Width}) cursor.seek(job.keys, key, sweep);
            }
            const Complex<T> strength = scaled(taps.strength, Shape::last_tap(taps));
#pragma unroll
            for (int c = 0; c < Shape::kColumns; ++c) {
              const Complex<T> share = scaled(strength, Shape::middle_tap(taps, c, sweep));
#pragma unroll
              for (int i = 0; i < Width; ++i)
                window[c][i] = window[c][i] + scaled(share, taps.along[i]);
            }
          }
        });
    slide(Width);
  }
}

template <class T, int D, int Width>
__global__ void __launch_bounds__(Team<T, D, Width>::kBlockThreads)
    interpolate_kernel(const __grid_constant__ Sweep<T, D, Width> job) {
  using Shape = Team<T, D, Width>;
  constexpr int kAtOnce = D == 1 ? 1 : Width * sizeof(T) <= 32 ? 4 : 2;
  const Grid& grid = job.keys.grid;
  Complex<T>* values = job.values + blockIdx.y * job.values_each;
  const Complex<T>* __restrict__ cells = job.grids + blockIdx.y * grid.count();
  const Rounds<T, D, Width> rounds(job);

  for (int sweep = 0; sweep < Shape::kSweeps; ++sweep) {
    // One cell more than the taps, which is on its way from memory while they are used.
    Complex<T> window[Shape::kColumns][Width + 1];
    Cursor<T, D, Width> cursor;
    std::uint32_t key = rounds.first_key() - Width - 1;
    const auto fetch = [&](int i) {
#pragma unroll
      for (int c = 0; c < Shape::kColumns; ++c) window[c][i] = cells[cursor.cell(grid, c)];
      cursor.step(grid);
    };
    const auto move_to = [&](std::uint32_t next) {
      std::uint32_t steps = next - key;
      key = next;
      if (steps > unsigned{Width / 2}) {
        cursor.seek(job.keys, key, sweep);
#pragma unroll
        for (int i = 0; i <= Width; ++i) fetch(i);
        return;
      }
#pragma unroll 1
      for (; steps > 0; --steps) {
#pragma unroll
        for (int c = 0; c < Shape::kColumns; ++c) {
#pragma unroll
          for (int i = 0; i < Width; ++i) window[c][i] = window[c][i + 1];
        }
        fetch(Width);
      }
    };
    rounds.template for_each<false>(
        values, [&](const typename Shape::Taps* each, std::uint32_t own, bool real) {
          Complex<T> value{};
#pragma unroll 1
          for (int first = 0; first < Shape::kThreads; first += kAtOnce) {
            Complex<T> terms[kAtOnce];
#pragma unroll
            for (int p = 0; p < kAtOnce; ++p) {
              const auto& taps = each[first + p];
              if (taps.key != key) move_to(taps.key);
              Complex<T> sum{};
#pragma unroll
              for (int c = 0; c < Shape::kColumns; ++c) {
                Complex<T> column = scaled(window[c][0], taps.along[0]);
#pragma unroll
                for (int i = 1; i < Width; ++i)
                  column = column + scaled(window[c][i], taps.along[i]);
                sum = sum + scaled(column, Shape::middle_tap(taps, c, sweep));
              }
              terms[p] = scaled(sum, Shape::last_tap(taps));
            }
            const Complex<T> total = sum_across<Shape::kThreads>(terms);
            if (Shape::lane() / kAtOnce == first / kAtOnce) value = total;
          }
          if (real) values[own] = sweep == 0 ? value : values[own] + value;
        });
  }
}

}  // namespace epicycle::nufft::gpu
