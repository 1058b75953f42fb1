#include "epicycle/fft.hpp"

#include <bit>

#include "fft/jobs.hpp"
#include "runtime/each.hpp"
#include "runtime/require.hpp"

namespace epicycle::fft {
namespace {

constexpr double kSecondsPerPoint = 2e-9;

template <class Job>
void run(Call& call, const Job& job) {
  if constexpr (kWithCuda) {
    if (call.on_gpu()) return run_on_gpu(call, job);
  }
  EPICYCLE_FOR_HOST_ISA(exported_run(call, job));
}

/// `in_each` and `out_each` are the elements of one transform.
template <class T, class In, class Out>
void run_batch(const char* caller, View<const In> in, int in_each, View<Out> out, int out_each,
               Batch<T> batch, const Execution& execution) {
  require(batch.size >= kSmallestSize && batch.size <= kLargestSize &&
              std::has_single_bit<unsigned>(batch.size),
          caller, ": the size must be a power of two from ", kSmallestSize, " to ", kLargestSize,
          ", not ", batch.size);
  batch.count = in.size / in_each;
  require(in.size % in_each == 0 && out.size == batch.count * out_each, caller, ": ", in.size,
          " values in and ", out.size, " out are not as many runs of ", in_each, " and ", out_each);
  if (batch.real || static_cast<const void*>(in.data) != out.data) require_apart(caller, in, out);

  Call call(caller, gpu_for(caller, execution.device, {in.gpu, out.gpu}), execution,
            kSecondsPerPoint * in.size);
  using Pair = std::complex<T>;
  batch.in = call.in(
      View(reinterpret_cast<const Pair*>(in.data), in.size * sizeof(In) / sizeof(Pair), in.gpu));
  batch.out = call.out(
      View(reinterpret_cast<Pair*>(out.data), out.size * sizeof(Out) / sizeof(Pair), out.gpu));
  if (batch.count > 0) run(call, batch);
  call.finish();
}

/// Long enough that little of a segment is overlap, and short enough to stay in cache.
int cpu_segment_size(int taps) {
  const unsigned roomy = std::min(std::bit_ceil(6U * taps), std::bit_ceil(2U * (taps - 1)) * 2);
  return static_cast<int>(std::clamp(roomy, 128U, unsigned{kLargestSize}));
}

}  // namespace

template <class T>
void transform(View<const std::complex<T>> in, View<std::complex<T>> out, int size,
               Direction direction, double scale, const Execution& execution) {
  run_batch<T>("fft", in, size, out, size,
               {.size = size, .direction = direction, .scale = T(scale)}, execution);
}

template <class T>
void forward_real(View<const T> in, View<std::complex<T>> out, int size, double scale,
                  const Execution& execution) {
  run_batch<T>("rfft", in, size, out, size / 2 + 1,
               {.size = size, .direction = Direction::forward, .real = true, .scale = T(scale)},
               execution);
}

template <class T>
void inverse_real(View<const std::complex<T>> in, View<T> out, int size, double scale,
                  const Execution& execution) {
  run_batch<T>("irfft", in, size / 2 + 1, out, size,
               {.size = size, .direction = Direction::inverse, .real = true, .scale = T(scale)},
               execution);
}

std::int64_t Convolution::output_length() const {
  require(taps >= 1 && taps <= kMostTaps, "convolve: a filter has from 1 to ", kMostTaps,
          " taps, not ", taps);
  require(length >= 1, "convolve: a signal needs at least one sample");
  require(mode != Mode::valid || length >= taps, "convolve: in valid mode a signal of ", length,
          " samples is too short for ", taps, " taps");
  return mode == Mode::full ? length + taps - 1 : mode == Mode::same ? length : length - taps + 1;
}

template <class Sample>
void convolve(View<const Sample> signals, View<const Sample> filters, View<Sample> out,
              const Convolution& shape, const Execution& execution) {
  using T = decltype(std::real(Sample{}));
  const char* caller = "convolve";
  Filtering<T> job{.real = std::is_same_v<Sample, T>,
                   .length = shape.length,
                   .out_length = shape.output_length()};
  job.signal_count = signals.size / shape.length;
  job.filter_count = filters.size / shape.taps;
  require(signals.size % shape.length == 0 && filters.size % shape.taps == 0, caller, ": ",
          signals.size, " samples and ", filters.size, " taps are not whole signals of ",
          shape.length, " and filters of ", shape.taps);
  require(out.size == job.signal_count * job.filter_count * job.out_length, caller,
          ": the output must have ", job.signal_count * job.filter_count * job.out_length,
          " samples, not ", out.size);
  require_apart(caller, signals, out);
  if (out.size == 0) return;

  Call call(caller, gpu_for(caller, execution.device, {signals.gpu, filters.gpu, out.gpu}),
            execution, 2 * kSecondsPerPoint * out.size);
  job.size = cpu_segment_size(shape.taps);
  if constexpr (kWithCuda) {
    if (call.on_gpu()) job.size = gpu_segment_size(shape.taps);
  }
  job.kept = job.size - (shape.taps - 1);
  job.skipped =
      shape.mode == Mode::full ? 0 : (shape.taps - 1) / (shape.mode == Mode::same ? 2 : 1);

  const auto spectra = call.allocate<Complex<T>>(job.filter_count * job.size);
  each(call, job.filter_count * job.size,
       PadFilters<T>{reinterpret_cast<const T*>(call.in(filters)), spectra.get(), job.real,
                     shape.taps, job.size});
  run(call, Batch<T>{spectra.get(), spectra.get(), job.filter_count, job.size, Direction::forward,
                     false, T{1} / job.size});
  job.spectra = spectra.get();
  job.signals = reinterpret_cast<const T*>(call.in(signals));
  job.out = reinterpret_cast<T*>(call.out(out));
  run(call, job);
  call.finish();
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EPICYCLE_INSTANTIATE(T, C)                                                              \
  template void transform<T>(View<const C>, View<C>, int, Direction, double, const Execution&); \
  template void forward_real<T>(View<const T>, View<C>, int, double, const Execution&);         \
  template void inverse_real<T>(View<const C>, View<T>, int, double, const Execution&);         \
  template void convolve(View<const T>, View<const T>, View<T>, const Convolution&,             \
                         const Execution&);                                                     \
  template void convolve(View<const C>, View<const C>, View<C>, const Convolution&,             \
                         const Execution&);
// NOLINTEND(bugprone-macro-parentheses)
EPICYCLE_INSTANTIATE(float, std::complex<float>)
EPICYCLE_INSTANTIATE(double, std::complex<double>)

}  // namespace epicycle::fft
