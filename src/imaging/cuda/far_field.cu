// A detector's 2-D FFT by one block, which holds it all in registers. Eight threads take each line.
#include "epicycle/block_fft.cuh"
#include "imaging/cuda/strip.cuh"
#include "runtime/cuda/each.cuh"

namespace epicycle::imaging {
namespace {

template <class T, int Side>
struct Square {
  static constexpr int kThreadsPerLine = 8;
  static constexpr int kItems = Side / kThreadsPerLine;
  using FFT = BlockFFT<T, Side, kItems, Side>;
  using Items = typename FFT::Items;

  union Storage {
    typename FFT::TempStorage fft;
    Complex<T> pixels[Side * Side];
  };

  /// Shuffled so that neither a warp's rows nor its columns meet in a bank.
  static __device__ __forceinline__ Complex<T>& pixel(int row, int column) {
    return dynamic_shared<Storage>().pixels[row * Side + (column ^ ((row & 1) << 3 | (row & 6)))];
  }

  /// The three ways in which the block's threads hold the square.
  static __device__ __forceinline__ Complex<T>& in_row(int i) {
    return pixel(FFT::transform_index(), FFT::element_of(i));
  }
  static __device__ __forceinline__ Complex<T>& in_column(int i) {
    return pixel(FFT::element_of(i), FFT::transform_index());
  }
  static __device__ __forceinline__ Complex<T>& in_strip(int i) {
    return pixel(strip_top() + i, strip_column());
  }

  static __device__ __forceinline__ int strip_top() {
    return static_cast<int>(threadIdx.x / Side) * kItems;
  }
  static __device__ __forceinline__ int strip_column() {
    return static_cast<int>(threadIdx.x % Side);
  }

  template <auto From, auto To>
  static __device__ __forceinline__ void regroup(Items& items) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kItems; ++i) From(i) = items[i];
    take<To>(items);
  }

  template <auto To>
  static __device__ __forceinline__ void take(Items& items) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kItems; ++i) items[i] = To(i);
    __syncthreads();
  }
};

template <class T, int Side>
__global__ void __launch_bounds__(Square<T, Side>::FFT::kBlockThreads)
    to_far_kernel(const __grid_constant__ Extraction<T> job) {
  using S = Square<T, Side>;
  using FFT = typename S::FFT;
  constexpr int kRowsAtOnce = S::kItems < 8 ? S::kItems : 8;
  const Anchor<T> anchor = job.anchors.sorted[blockIdx.x / job.frame.repeats];
  if (!job.anchors.are_finite(job.frame)) return;
  const auto repeat = static_cast<int>(blockIdx.x % job.frame.repeats);
  const int margin = job.out.margin(job.frame);
  const gpu::Column column(job, anchor, S::strip_column() - margin);
#pragma unroll 1
  for (int first = 0; first < S::kItems; first += kRowsAtOnce) {
    const int top = S::strip_top() + first - margin;
    Complex<T> strip[kRowsAtOnce];
    Complex<T> factors[kRowsAtOnce];
    specialised(column.is_whole(top, kRowsAtOnce), [&](auto whole) {
      column.template interpolate<decltype(whole)::value>(top, strip);
      column.template load_factors<decltype(whole)::value>(repeat, top, factors);
    });
#pragma unroll
    for (int i = 0; i < kRowsAtOnce; ++i) S::in_strip(first + i) = strip[i] * factors[i];
  }
  const FFT fft(dynamic_shared<typename S::Storage>().fft);
  typename FFT::Items items;
  S::template take<S::in_column>(items);
  fft.template transform<Direction::forward>(items);
  S::template regroup<S::in_column, S::in_row>(items);
  fft.template transform<Direction::forward>(items);
  Complex<T>* row = job.out.window(job.frame, anchor) - margin * (Side + 1) +
                    (std::int64_t{repeat} * Side + FFT::transform_index()) * Side;
#pragma unroll
  for (int i = 0; i < S::kItems; ++i) gpu::store_streaming(row + FFT::element_of(i), items[i]);
}

template <class T, int Side>
__global__ void __launch_bounds__(Square<T, Side>::FFT::kBlockThreads)
    from_far_kernel(const Complex<T>* squares, int window, Complex<T>* out) {
  using S = Square<T, Side>;
  using FFT = typename S::FFT;
  typename FFT::Items items;
  FFT::load(squares + (std::int64_t{blockIdx.x} * Side + FFT::transform_index()) * Side, items);
  const FFT fft(dynamic_shared<typename S::Storage>().fft);
  fft.template transform<Direction::inverse>(items);
  S::template regroup<S::in_row, S::in_column>(items);
  fft.template transform<Direction::inverse>(items);
  S::template regroup<S::in_column, S::in_strip>(items);
  const int top = S::strip_top() - (Side - window) / 2;
  const int column = S::strip_column() - (Side - window) / 2;
  out += (std::int64_t{blockIdx.x} * window + top) * window + column;
#pragma unroll
  for (int i = 0; i < S::kItems; ++i) {
    if (gpu::within(top + i, window) && gpu::within(column, window)) out[i * window] = items[i];
  }
}

/// Calls launch(Square) if there is one of this side.
template <class T, int Side = 16, class Launch>
bool with_square(int side, Launch launch) {
  if constexpr (Side * Side * sizeof(Complex<T>) < detail::kMostSharedBytes) {
    return side == Side ? launch(Square<T, Side>{}) : with_square<T, 2 * Side>(side, launch);
  }
  return false;
}

template <class S, class... Parameters, class... Arguments>
bool launch(Call& call, void (*kernel)(Parameters...), std::int64_t squares,
            const Arguments&... arguments) {
  constexpr std::size_t kShared = sizeof(typename S::Storage);
  if (!allow_shared(kernel, kShared)) return false;
  kernel<<<squares, S::FFT::kBlockThreads, kShared, stream_of(call)>>>(arguments...);
  return true;
}

}  // namespace

template <class T>
bool extract_far_on_gpu(Call& call, const Extraction<T>& job) {
  return with_square<T>(job.out.side, [&]<class S>(S /*square*/) {
    return launch<S>(call, to_far_kernel<T, S::FFT::kSize>,
                     job.frame.positions() * job.frame.repeats, job);
  });
}

template <class T>
bool crop_from_far_on_gpu(Call& call, const Complex<T>* squares, int side, std::int64_t count,
                          int window, Complex<T>* out) {
  return with_square<T>(side, [&]<class S>(S /*square*/) {
    return launch<S>(call, from_far_kernel<T, S::FFT::kSize>, count, squares, window, out);
  });
}

template bool extract_far_on_gpu(Call&, const Extraction<float>&);
template bool extract_far_on_gpu(Call&, const Extraction<double>&);
template bool crop_from_far_on_gpu(Call&, const Complex<float>*, int, std::int64_t, int,
                                   Complex<float>*);
template bool crop_from_far_on_gpu(Call&, const Complex<double>*, int, std::int64_t, int,
                                   Complex<double>*);

}  // namespace epicycle::imaging
