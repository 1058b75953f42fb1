#include "epicycle/fft.hpp"

#include "views.hpp"

namespace epicycle::bindings {
namespace {

void transform(const Readable& in, const Writable& out, int size, bool forward, double scale,
               const Execution& execution) {
  in_precision_of(in, [&]<class T>(T /*real*/) {
    using C = std::complex<T>;
    if (holds<T>(in))
      return fft::forward_real<T>(view_of<const T>(in), view_of<C>(out), size, scale, execution);
    if (holds<T>(out))
      return fft::inverse_real<T>(view_of<const C>(in), view_of<T>(out), size, scale, execution);
    fft::transform<T>(view_of<const C>(in), view_of<C>(out), size,
                      forward ? Direction::forward : Direction::inverse, scale, execution);
  });
}

void convolve(const Readable& signals, const Readable& filters, const Writable& out,
              const fft::Convolution& shape, const Execution& execution) {
  const auto run = [&]<class Sample>(Sample /*sample*/) {
    fft::convolve<Sample>(view_of<const Sample>(signals), view_of<const Sample>(filters),
                          view_of<Sample>(out), shape, execution);
  };
  in_precision_of(out,
                  [&]<class T>(T real) { holds<T>(out) ? run(real) : run(std::complex<T>{}); });
}

}  // namespace

void bind_fft(nb::module_& m) {
  nb::enum_<fft::Mode>(m, "ConvolutionMode")
      .value("full", fft::Mode::full)
      .value("same", fft::Mode::same)
      .value("valid", fft::Mode::valid);
  nb::class_<fft::Convolution>(m, "Convolution")
      .def(nb::init<std::int64_t, int, fft::Mode>())
      .def("output_length", &fft::Convolution::output_length);
  m.def("fft", transform);
  m.def("convolve", convolve);
}

}  // namespace epicycle::bindings
