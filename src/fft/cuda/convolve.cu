// Overlap-save in one kernel: a segment is read once, and its spectrum never leaves the registers.
#include "epicycle/block_fft.cuh"
#include "fft/jobs.hpp"
#include "runtime/cuda/each.cuh"
#include "runtime/require.hpp"

namespace epicycle {

template void each_on_gpu(Call&, std::int64_t, const fft::PadFilters<float>&);
template void each_on_gpu(Call&, std::int64_t, const fft::PadFilters<double>&);

namespace fft {
namespace {

constexpr int kSizes[] = {1024, 4096, 8192};

/// Puts the filters' spectra in the order that the threads hold theirs.
template <class FFT, class T>
struct Reorder {
  const Complex<T>* natural;
  Complex<T>* unordered;

  __device__ void operator()(std::int64_t i) const {
    const auto place = static_cast<int>(i % FFT::kSize);
    unordered[i] =
        natural[i - place + FFT::frequency_of(place % FFT::kThreads, place / FFT::kThreads)];
  }
};

/// The elements of a piece that lie in an array of `length`, if element 0 is at `origin`.
struct Overlap {
  int begin;
  int end;

  __device__ Overlap(std::int64_t origin, std::int64_t length, int least, int size)
      : begin(static_cast<int>(max(-origin, std::int64_t{least}))),
        end(static_cast<int>(min(length - origin, std::int64_t{size}))) {}

  [[nodiscard]] __device__ bool has(int element) const { return element >= begin && element < end; }
};

template <class FFT, class Sample, class Take>
__device__ __forceinline__ void read_piece(const Sample* signal, std::int64_t origin,
                                           std::int64_t length, Take take) {
  const Overlap inside(origin, length, 0, FFT::kSize);
  signal += origin + FFT::thread_index();
  specialised(inside.begin == 0 && inside.end == FFT::kSize, [&](auto whole) {
#pragma unroll
    for (int i = 0; i < FFT::kItemsPerThread; ++i) {
      take(i, whole || inside.has(FFT::element_of(i)) ? signal[i * FFT::kThreads] : Sample{});
    }
  });
}

template <class FFT, class Sample, class Give>
__device__ __forceinline__ void write_piece(Sample* out, std::int64_t origin, std::int64_t length,
                                            int kept, Give give) {
  const Overlap inside(origin, length, FFT::kSize - kept, FFT::kSize);
  out += origin + FFT::thread_index();
#pragma unroll
  for (int i = 0; i < FFT::kItemsPerThread; ++i) {
    if (inside.has(FFT::element_of(i))) out[i * FFT::kThreads] = give(i);
  }
}

/// With one filter the spectrum need not outlive its product, which halves the registers.
template <class FFT, class T, bool OneFilter>
__global__ void __launch_bounds__(FFT::kBlockThreads)
    convolve_kernel(Filtering<T> job, unsigned segments_each) {
  const FFT fft(dynamic_shared<typename FFT::TempStorage>());
  const std::int64_t signal = blockIdx.x / segments_each;
  const std::int64_t origin =
      job.origin_of(std::int64_t{blockIdx.x % segments_each} * (job.real ? 2 : 1));

  typename FFT::Items spectrum;
  if (job.real) {
    const T* samples = job.signals + signal * job.length;
    read_piece<FFT>(samples, origin + job.skipped, job.length,
                    [&](int i, T x) { spectrum[i].re = x; });
    read_piece<FFT>(samples, origin + job.skipped + job.kept, job.length,
                    [&](int i, T x) { spectrum[i].im = x; });
  } else {
    const auto* samples = reinterpret_cast<const Complex<T>*>(job.signals) + signal * job.length;
    read_piece<FFT>(samples, origin + job.skipped, job.length,
                    [&](int i, Complex<T> x) { spectrum[i] = x; });
  }
  fft.forward(spectrum);

  for (std::int64_t filter = 0; filter < (OneFilter ? 1 : job.filter_count); ++filter) {
    typename FFT::Items items;
    FFT::load(job.spectra + filter * FFT::kSize, items);
#pragma unroll
    for (int i = 0; i < FFT::kItemsPerThread; ++i) items[i] = items[i] * spectrum[i];
    fft.inverse(items);
    const std::int64_t row = (signal * job.filter_count + filter) * job.out_length;
    if (job.real) {
      write_piece<FFT>(job.out + row, origin, job.out_length, job.kept,
                       [&](int i) { return items[i].re; });
      write_piece<FFT>(job.out + row, origin + job.kept, job.out_length, job.kept,
                       [&](int i) { return items[i].im; });
    } else {
      auto* out = reinterpret_cast<Complex<T>*>(job.out) + row;
      write_piece<FFT>(out, origin, job.out_length, job.kept, [&](int i) { return items[i]; });
    }
  }
}

template <class T, int Size>
void launch(Call& call, Filtering<T> job) {
  using FFT = UnorderedBlockFFT<T, Size>;
  constexpr std::size_t kShared = sizeof(typename FFT::TempStorage);
  auto* kernel =
      job.filter_count == 1 ? convolve_kernel<FFT, T, true> : convolve_kernel<FFT, T, false>;
  require(allow_shared(kernel, kShared),
          "convolve: filters this long do not fit in this GPU's shared memory");
  const std::int64_t blocks = job.signal_count * job.segments_each();
  require(blocks <= std::numeric_limits<int>::max(), "convolve: there must be under 2^31 signals");
  const auto spectra = call.allocate<Complex<T>>(job.filter_count * Size);
  each_on_gpu(call, job.filter_count * Size, Reorder<FFT, T>{job.spectra, spectra.get()});
  job.spectra = spectra.get();
  kernel<<<blocks, FFT::kBlockThreads, kShared, stream_of(call)>>>(job, job.segments_each());
}

}  // namespace

int gpu_segment_size(int taps) {
  return taps <= 1 + kSizes[0] / 4 ? kSizes[0] : taps <= 1 + kSizes[1] / 2 ? kSizes[1] : kSizes[2];
}

template <class T>
void run_on_gpu(Call& call, const Filtering<T>& filtering) {
  if (filtering.size == kSizes[0]) return launch<T, kSizes[0]>(call, filtering);
  if (filtering.size == kSizes[1]) return launch<T, kSizes[1]>(call, filtering);
  launch<T, kSizes[2]>(call, filtering);
}

template void run_on_gpu(Call&, const Filtering<float>&);
template void run_on_gpu(Call&, const Filtering<double>&);

}  // namespace fft
}  // namespace epicycle
