// An FFT that a thread block computes inside the caller's kernel. Header-only.
#pragma once

#include "epicycle/detail/butterflies.hpp"

namespace epicycle {

/// A Stockham FFT of N complex points, held in the registers of N / ItemsPerThread threads.
///
/// Thread t holds the elements t + kThreads * i, before and after, in natural order. The block must
/// be one-dimensional with exactly kThreads threads, all of which call. A transform synchronises
/// the block before it first writes to `storage`; synchronise again before reusing that memory.
template <class T, int N, int ItemsPerThread>
class BlockFFT {
  static_assert(std::is_floating_point_v<T>, "BlockFFT: T must be float or double");
  static_assert(N > 0 && (N & (N - 1)) == 0, "BlockFFT: N must be a power of two");
  static_assert(ItemsPerThread >= 2 && ItemsPerThread <= detail::kLargestRadix &&
                    N % ItemsPerThread == 0,
                "BlockFFT: ItemsPerThread must be 2, 4, 8 or 16, and at most N");

 public:
  static constexpr int kThreads = N / ItemsPerThread;
  using Items = Complex<T>[ItemsPerThread];

  struct TempStorage {
    Complex<T> exchange[N + N / ItemsPerThread];
  };

  /// Computes this thread's roots of unity: construct once, outside any loop over transforms.
  __device__ explicit BlockFFT(TempStorage& storage) : exchange_(storage.exchange) {
    find_roots<ItemsPerThread, 0>();
  }

  template <Direction Sign>
  __device__ __forceinline__ void transform(Items& items) const {
    detail::dft<Sign>(items);
    passes<Sign, ItemsPerThread, 0>(items);
  }

 private:
  /// The radix of the pass that follows `done` points: only the last can be short.
  static constexpr EPICYCLE_INLINE int radix_after(int done) {
    return N / done < ItemsPerThread ? N / done : ItemsPerThread;
  }

  static constexpr EPICYCLE_INLINE int passes_after(int done) {
    return done >= N ? 0 : 1 + passes_after(done * ItemsPerThread);
  }

  /// One spare element per ItemsPerThread keeps the first pass's strided writes off one bank.
  static __device__ __forceinline__ unsigned padded(unsigned index) {
    return index + index / ItemsPerThread;
  }

  template <int Done, int Pass>
  __device__ __forceinline__ void find_roots() {
    if constexpr (Done < N) {
      const T half_turns = static_cast<T>(threadIdx.x % Done) * (T{2} / (Done * radix_after(Done)));
      if constexpr (sizeof(T) == sizeof(float)) {
        sincospif(half_turns, &roots_[Pass].im, &roots_[Pass].re);
      } else {
        sincospi(half_turns, &roots_[Pass].im, &roots_[Pass].re);
      }
      find_roots<Done * ItemsPerThread, Pass + 1>();
    }
  }

  /// Hides a value's origin from the compiler, which would otherwise hoist every power of a root
  /// out of the caller's loop and spill them.
  static __device__ __forceinline__ T opaque(T value) {
    if constexpr (sizeof(T) == sizeof(float)) {  // NOLINT(bugprone-branch-clone): "f" or "d".
      asm volatile("" : "+f"(value));
    } else {
      asm volatile("" : "+d"(value));
    }
    return value;
  }

  /// Regroups the outputs of the butterflies that completed sub-transforms of `Done` points.
  template <int Done>
  __device__ __forceinline__ void exchange(Items& items) const {
    constexpr unsigned kStride = Done / ItemsPerThread;
    const unsigned first = threadIdx.x / kStride * Done + threadIdx.x % kStride;
    __syncthreads();
#pragma unroll
    for (unsigned i = 0; i < unsigned{ItemsPerThread}; ++i) {
      exchange_[padded(first) + padded(i * kStride)] = items[i];
    }
    __syncthreads();
#pragma unroll
    for (unsigned i = 0; i < unsigned{ItemsPerThread}; ++i) {
      items[i] = exchange_[kThreads >= ItemsPerThread ? padded(threadIdx.x) + padded(i * kThreads)
                                                      : padded(threadIdx.x + i * kThreads)];
    }
  }

  /// Twiddles and transforms the items Group, Group + kGroups, ...
  template <Direction Sign, int Radix, int Group>
  static __device__ __forceinline__ void butterflies(Items& items, Complex<T> root) {
    constexpr int kGroups = ItemsPerThread / Radix;
    Complex<T> group[Radix];
    Complex<T> twiddle[Radix];
    twiddle[1] = detail::rotate<Group, ItemsPerThread, Sign>(root);
    group[0] = items[Group];
#pragma unroll
    for (int r = 1; r < Radix; ++r) {
      if (r > 1) twiddle[r] = twiddle[r / 2] * twiddle[r - r / 2];
      group[r] = items[Group + r * kGroups] * twiddle[r];
    }
    detail::dft<Sign>(group);
#pragma unroll
    for (int r = 0; r < Radix; ++r) items[Group + r * kGroups] = group[r];
    if constexpr (Group + 1 < kGroups) butterflies<Sign, Radix, Group + 1>(items, root);
  }

  template <Direction Sign, int Done, int Pass>
  __device__ __forceinline__ void passes(Items& items) const {
    if constexpr (Done < N) {
      exchange<Done>(items);
      const T sine = opaque(roots_[Pass].im);
      const Complex<T> root{opaque(roots_[Pass].re), Sign == Direction::inverse ? sine : -sine};
      butterflies<Sign, radix_after(Done), 0>(items, root);
      passes<Sign, Done * ItemsPerThread, Pass + 1>(items);
    }
  }

  Complex<T>* exchange_;
  Complex<T> roots_[passes_after(1)];
};

}  // namespace epicycle
