// FFTs that a thread block computes inside the caller's kernel. Header-only; needs -std=c++20.
//
// A block runs TransformsPerBlock transforms of N points, each in the registers of
// N / ItemsPerThread threads. It must be one-dimensional, with exactly kBlockThreads threads, all
// of which call. Construct once, outside any loop: that computes the thread's roots of unity.
//
// Calls on one TempStorage may follow each other freely. Before and after any other use of that
// memory, call __syncthreads(). Forward is exp(-2πi jk/N), and nothing is normalised.
#pragma once

#include "epicycle/detail/block_transform.cuh"

namespace epicycle {

/// A Stockham FFT. A thread's item i is element_of(i) of the input, and then of the output.
template <class T, int N, int ItemsPerThread = detail::default_items<T>(N),
          int TransformsPerBlock = 1>
class BlockFFT : public detail::BlockTransform<T, N, ItemsPerThread, TransformsPerBlock> {
  using Base = detail::BlockTransform<T, N, ItemsPerThread, TransformsPerBlock>;

 public:
  using typename Base::Items;

  __device__ explicit BlockFFT(typename Base::TempStorage& storage) : Base(storage) {
#pragma unroll
    for (int pass = 0, done = ItemsPerThread; done < N; ++pass, done *= ItemsPerThread) {
      roots_[pass] = Base::root_of_unity(Base::thread_index() % done, done * radix_after(done));
    }
  }

  template <Direction Sign>
  __device__ __forceinline__ void transform(Items& items) const {
    detail::dft<Sign>(items);
    passes<Sign, ItemsPerThread, 0>(items);
  }

  /// In place on the block's transforms, end to end in shared memory, which may overlap the
  /// TempStorage. This synchronises the block before and after.
  template <Direction Sign>
  __device__ __forceinline__ void transform_shared(Complex<T>* data) const {
    Base::in_place(data, [this](Items& items) { transform<Sign>(items); });
  }

 protected:
  /// Makes the items visible to the transform's other threads, as elements first + Stride * i.
  template <unsigned Stride>
  __device__ __forceinline__ void put(const Items& items, unsigned first) const {
    Base::synchronise();
#pragma unroll
    for (int i = 0; i < ItemsPerThread; ++i) this->template slot<Stride>(first, i) = items[i];
    Base::synchronise();
  }

 private:
  /// The radix of the pass that follows `done` points: only the last can be short.
  static constexpr EPICYCLE_INLINE int radix_after(int done) {
    return N / done < ItemsPerThread ? N / done : ItemsPerThread;
  }

  /// Twiddles and transforms the items Group, Group + kGroups, ...
  template <Direction Sign, int Radix, int Group>
  static __device__ __forceinline__ void butterflies(Items& items, Complex<T> root) {
    constexpr int kGroups = ItemsPerThread / Radix;
    Complex<T> group[Radix];
#pragma unroll
    for (int r = 0; r < Radix; ++r) group[r] = items[Group + r * kGroups];
    Base::twiddle(group, detail::rotate<Group, ItemsPerThread, Sign>(root));
    detail::dft<Sign>(group);
#pragma unroll
    for (int r = 0; r < Radix; ++r) items[Group + r * kGroups] = group[r];
    if constexpr (Group + 1 < kGroups) butterflies<Sign, Radix, Group + 1>(items, root);
  }

  /// Those that follow sub-transforms of `Done` points.
  template <Direction Sign, int Done, int Pass>
  __device__ __forceinline__ void passes(Items& items) const {
    if constexpr (Done < N) {
      constexpr unsigned kStride = Done / ItemsPerThread;
      const unsigned thread = Base::thread_index();
      put<kStride>(items, thread / kStride * Done + thread % kStride);
#pragma unroll
      for (int i = 0; i < ItemsPerThread; ++i)
        items[i] = this->template slot<Base::kThreads>(thread, i);
      butterflies<Sign, radix_after(Done), 0>(items, Base::template directed<Sign>(roots_[Pass]));
      passes<Sign, Done * ItemsPerThread, Pass + 1>(items);
    }
  }

  Complex<T> roots_[Base::passes_for(N)];
};

/// A Cooley-Tukey pair for convolutions, which needs fewer barriers. `forward` takes natural order
/// to the order that frequency_of() gives, and `inverse` takes that back.
template <class T, int N, int ItemsPerThread = detail::default_items<T>(N),
          int TransformsPerBlock = 1>
class UnorderedBlockFFT : public detail::BlockTransform<T, N, ItemsPerThread, TransformsPerBlock> {
  using Base = detail::BlockTransform<T, N, ItemsPerThread, TransformsPerBlock>;

 public:
  using typename Base::Items;

  __device__ explicit UnorderedBlockFFT(typename Base::TempStorage& storage) : Base(storage) {
#pragma unroll
    for (int pass = 0, run = N; run > ItemsPerThread; ++pass, run /= ItemsPerThread) {
      roots_[pass] = Base::root_of_unity(Base::thread_index() % (run / ItemsPerThread), run);
    }
  }

  /// The frequency, from 0 to N - 1, of a thread's item after `forward`: the digits of
  /// thread * ItemsPerThread + item in reverse. They are in base ItemsPerThread, counted from the
  /// top, so that the lowest digit may be a short one.
  static constexpr EPICYCLE_INLINE int frequency_of(int thread, int item) {
    int position = thread * ItemsPerThread + item;
    int frequency = 0;
    int place = 1;
    for (int run = N / ItemsPerThread; run > 1; run /= ItemsPerThread, place *= ItemsPerThread) {
      frequency += position / run * place;
      position %= run;
    }
    return frequency + position * place;
  }

  __device__ __forceinline__ void forward(Items& items) const {
    Base::synchronise();
    split<N, 0>(items);
  }

  __device__ __forceinline__ void inverse(Items& items) const {
    Base::synchronise();
    merge<N, 0>(items);
  }

  /// As BlockFFT::transform_shared. Frequency frequency_of(t, i) is at t + i * kThreads.
  template <Direction Sign>
  __device__ __forceinline__ void transform_shared(Complex<T>* data) const {
    Base::in_place(data, [this](Items& items) {
      Sign == Direction::forward ? forward(items) : inverse(items);
    });
  }

 private:
  /// This thread's items while the transform is in separate runs of `Run` points. A thread writes
  /// only the slots that it read last, so an exchange needs one barrier, and only within a run.
  template <int Run>
  [[nodiscard]] __device__ __forceinline__ Complex<T>& own(int item) const {
    constexpr unsigned kStride = Run > ItemsPerThread ? Run / ItemsPerThread : 1;
    const unsigned thread = Base::thread_index();
    const unsigned first = thread / kStride * (kStride * ItemsPerThread) + thread % kStride;
    return this->template slot<kStride>(first, item);
  }

  template <int From, int To>
  __device__ __forceinline__ void exchange(Items& items) const {
#pragma unroll
    for (int i = 0; i < ItemsPerThread; ++i) own<From>(i) = items[i];
    Base::template synchronise<(From > To ? From : To) / ItemsPerThread>();
#pragma unroll
    for (int i = 0; i < ItemsPerThread; ++i) items[i] = own<To>(i);
  }

  template <Direction Sign, int Run>
  static __device__ __forceinline__ void whole_runs(Items& items) {
#pragma unroll
    for (int first = 0; first < ItemsPerThread; first += Run) {
      detail::dft<Sign>(reinterpret_cast<Complex<T>(&)[Run]>(items[first]));
    }
  }

  /// By decimation in frequency.
  template <int Run, int Pass>
  __device__ __forceinline__ void split(Items& items) const {
    if constexpr (Run <= ItemsPerThread) {
      whole_runs<Direction::forward, Run>(items);
    } else {
      detail::dft<Direction::forward>(items);
      Base::twiddle(items, Base::template directed<Direction::forward>(roots_[Pass]));
      exchange<Run, Run / ItemsPerThread>(items);
      split<Run / ItemsPerThread, Pass + 1>(items);
    }
  }

  /// Undoes `split`, step by step.
  template <int Run, int Pass>
  __device__ __forceinline__ void merge(Items& items) const {
    if constexpr (Run <= ItemsPerThread) {
      whole_runs<Direction::inverse, Run>(items);
    } else {
      merge<Run / ItemsPerThread, Pass + 1>(items);
      exchange<Run / ItemsPerThread, Run>(items);
      Base::twiddle(items, Base::template directed<Direction::inverse>(roots_[Pass]));
      detail::dft<Direction::inverse>(items);
    }
  }

  Complex<T> roots_[Base::passes_for(N)];
};

/// The FFT of N real samples. Item i is the samples 2k and 2k + 1, or bin k of their spectrum, for
/// k = element_of(i). Bin 0 holds the two real bins, (X[0], X[N/2]). A round trip multiplies by N.
template <class T, int N, int ItemsPerThread = detail::default_items<T>(N / 2),
          int TransformsPerBlock = 1>
class RealBlockFFT : public BlockFFT<T, N / 2, ItemsPerThread, TransformsPerBlock> {
  using Half = BlockFFT<T, N / 2, ItemsPerThread, TransformsPerBlock>;
  using Half::transform;

 public:
  using typename Half::Items;

  __device__ explicit RealBlockFFT(typename Half::TempStorage& storage)
      : Half(storage), root_(Half::root_of_unity(Half::thread_index(), N)) {}

  __device__ __forceinline__ void forward(Items& items) const {
    this->template transform<Direction::forward>(items);
    untangle<Direction::forward>(items, std::make_integer_sequence<int, ItemsPerThread>{});
  }

  __device__ __forceinline__ void inverse(Items& items) const {
    untangle<Direction::inverse>(items, std::make_integer_sequence<int, ItemsPerThread>{});
    this->template transform<Direction::inverse>(items);
  }

  /// As BlockFFT::transform_shared, with N / 2 complex numbers for each transform.
  template <Direction Sign>
  __device__ __forceinline__ void transform_shared(Complex<T>* data) const {
    Half::in_place(data, [this](Items& items) {
      Sign == Direction::forward ? forward(items) : inverse(items);
    });
  }

 private:
  template <Direction Sign, int... Item>
  __device__ __forceinline__ void untangle(Items& items,
                                           std::integer_sequence<int, Item...> /*items*/) const {
    constexpr T kScale = Sign == Direction::forward ? 0.5 : 1;
    const Complex<T> root = Half::template directed<Sign>(root_);
    const Complex<T> first = items[0];
    const auto mirror = [this](int item) {
      return this->exchange_[Half::padded((N / 2 - Half::element_of(item)) & (N / 2 - 1))];
    };
    this->template put<Half::kThreads>(items, Half::thread_index());
    ((items[Item] =
          scaled(detail::untangled<Sign>(items[Item], mirror(Item),
                                         detail::rotate<Item, 2 * ItemsPerThread, Sign>(root)),
                 kScale)),
     ...);
    if (Half::thread_index() == 0) items[0] = {first.re + first.im, first.re - first.im};
  }

  Complex<T> root_;
};

}  // namespace epicycle
