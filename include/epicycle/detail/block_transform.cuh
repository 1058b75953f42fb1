// What the block FFTs have in common: their shape, their barriers and their roots of unity.
#pragma once

#include "epicycle/detail/butterflies.hpp"

namespace epicycle::detail {

inline constexpr int kWarpSize = 32;
inline constexpr int kMostBlockThreads = 1024;
inline constexpr int kMostSharedBytes = 227 * 1024;

/// The fewest exchanges that the registers allow, which is what runs fastest inside a kernel.
template <class T>
constexpr int default_items(int size) {
  const bool single = sizeof(T) == sizeof(float);
  if (single && (size == 32 || size == 512 || size == 1024 || size >= 8192)) return 32;
  return size == 64 || size == 32 ? 8 : size < 16 ? size : 16;
}

template <class T, int N, int ItemsPerThread, int TransformsPerBlock>
class BlockTransform {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                "BlockFFT: T must be float or double");
  static_assert(N >= 2 && N <= 16384 && (N & (N - 1)) == 0,
                "BlockFFT: N must be a power of two, and at most 16384");
  static_assert(ItemsPerThread >= 2 && ItemsPerThread <= kLargestRadix && ItemsPerThread <= N &&
                    (ItemsPerThread & (ItemsPerThread - 1)) == 0,
                "BlockFFT: ItemsPerThread must be 2, 4, 8, 16 or 32, and at most N");
  static_assert(TransformsPerBlock >= 1 &&
                    N / ItemsPerThread * TransformsPerBlock <= kMostBlockThreads,
                "BlockFFT: N / ItemsPerThread * TransformsPerBlock threads do not fit in a block");

  static constexpr int kPadded = N + N / ItemsPerThread;
  static_assert(sizeof(Complex<T>) * kPadded * TransformsPerBlock <= kMostSharedBytes,
                "BlockFFT: no GPU has the shared memory for this N and TransformsPerBlock");

 public:
  static constexpr int kSize = N;
  static constexpr int kItemsPerThread = ItemsPerThread;
  static constexpr int kTransformsPerBlock = TransformsPerBlock;
  static constexpr int kThreads = N / ItemsPerThread;  ///< Of one transform.
  static constexpr int kBlockThreads = kThreads * TransformsPerBlock;
  using Items = Complex<T>[ItemsPerThread];

  /// Over 48 KB it has to be dynamic shared memory.
  struct TempStorage {
    Complex<T> exchange[TransformsPerBlock][kPadded];
  };

  /// Which of the block's transforms this thread works on.
  static __device__ __forceinline__ unsigned transform_index() {
    return TransformsPerBlock == 1 ? 0 : threadIdx.x / kThreads;
  }

  /// This thread's place among that transform's.
  static __device__ __forceinline__ unsigned thread_index() {
    return TransformsPerBlock == 1 ? threadIdx.x : threadIdx.x % kThreads;
  }

  /// Which element of a sequence in natural order this thread holds as `item`.
  static __device__ __forceinline__ int element_of(int item) {
    return static_cast<int>(thread_index()) + item * kThreads;
  }

  /// From the start of this thread's transform, in any memory.
  static __device__ __forceinline__ void load(const Complex<T>* data, Items& items) {
#pragma unroll
    for (int i = 0; i < ItemsPerThread; ++i) items[i] = data[element_of(i)];
  }

  static __device__ __forceinline__ void store(const Items& items, Complex<T>* data) {
#pragma unroll
    for (int i = 0; i < ItemsPerThread; ++i) data[element_of(i)] = items[i];
  }

 protected:
  __device__ explicit BlockTransform(TempStorage& storage)
      : exchange_(storage.exchange[transform_index()]) {}

  static constexpr EPICYCLE_INLINE int passes_for(int size) {
    return size <= 1 ? 0 : 1 + passes_for(size / ItemsPerThread);
  }

  /// One spare element per ItemsPerThread keeps strided accesses off one bank.
  static __device__ __forceinline__ unsigned padded(unsigned index) {
    return index + index / ItemsPerThread;
  }

  /// The place in the exchange of the element `first + Stride * item`.
  template <unsigned Stride>
  [[nodiscard]] __device__ __forceinline__ Complex<T>& slot(unsigned first, unsigned item) const {
    // Where `first` is the start of a run, or within one stride of it, the two pads add up.
    return exchange_[padded(first) + padded(item * Stride)];
  }

  /// Among runs of `Threads` neighbouring threads.
  template <int Threads = kThreads>
  static __device__ __forceinline__ void synchronise() {
    if constexpr (Threads <= kWarpSize) {
      __syncwarp();
    } else {
      __syncthreads();
    }
  }

  /// exp(2πi index / period)
  static __device__ __forceinline__ Complex<T> root_of_unity(unsigned index, int period) {
    const T half_turns = static_cast<T>(index) * (T{2} / static_cast<T>(period));
    Complex<T> root;
    if constexpr (sizeof(T) == sizeof(float)) {
      sincospif(half_turns, &root.im, &root.re);
    } else {
      sincospi(half_turns, &root.im, &root.re);
    }
    return root;
  }

  /// The root or its conjugate, with its origin hidden from the compiler, which would otherwise
  /// hoist its every power out of the caller's loop and spill them.
  template <Direction Sign>
  static __device__ __forceinline__ Complex<T> directed(Complex<T> root) {
    if constexpr (sizeof(T) == sizeof(float)) {  // NOLINT(bugprone-branch-clone): "f" or "d".
      asm volatile("" : "+f"(root.re), "+f"(root.im));
    } else {
      asm volatile("" : "+d"(root.re), "+d"(root.im));
    }
    return Sign == Direction::inverse ? root : conjugate(root);
  }

  /// Multiplies each value by root to the power of its index.
  template <int Radix>
  static __device__ __forceinline__ void twiddle(Complex<T> (&values)[Radix], Complex<T> root) {
    Complex<T> power[Radix];
    power[1] = root;
#pragma unroll
    for (int r = 1; r < Radix; ++r) {
      if (r > 1) power[r] = power[r / 2] * power[r - r / 2];
      values[r] = values[r] * power[r];
    }
  }

  /// Calls transform(items) on this thread's share of `data`, which has the block's transforms.
  template <class Transform>
  static __device__ __forceinline__ void in_place(Complex<T>* data, Transform transform) {
    Items items;
    __syncthreads();
    load(data + transform_index() * N, items);
    __syncthreads();
    transform(items);
    __syncthreads();
    store(items, data + transform_index() * N);
    __syncthreads();
  }

  Complex<T>* exchange_;
};

}  // namespace epicycle::detail
