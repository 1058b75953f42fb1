#include "epicycle/imaging.hpp"

#include "arrays.hpp"
#include "views.hpp"

namespace epicycle::bindings {
namespace {

using namespace imaging;

template <class T>
In<T> in(const Readable& array) {
  return view_of<const std::complex<T>>(array);
}

template <class T>
Out<T> out(const Writable& array) {
  return view_of<std::complex<T>>(array);
}

/// A Scan, and the positions that it views.
struct HeldScan {
  Scan scan;
  Readable positions;
  Execution execution;
};

Rest rest_for(bool kept) { return kept ? Rest::kept : Rest::cleared; }

Plane plane_for(bool far) { return far ? Plane::far : Plane::near; }

void bind_scan(nb::module_& m) {
  nb::class_<HeldScan>(m, "Scan")
      .def("__init__",
           [](HeldScan* self, const Readable& positions, std::int64_t images, int height, int width,
              int window, int padded, int repeats, const Execution& execution) {
             new (self) HeldScan{
                 {coordinates_of(positions), images, height, width, window, padded, repeats},
                 positions,
                 execution};
           })
      .def("extract",
           [](const HeldScan& held, const Readable& images, bool kept, const Writable& patches) {
             in_precision_of(patches, [&]<class T>(T /*real*/) {
               extract_patches<T>(held.scan, in<T>(images), out<T>(patches), rest_for(kept),
                                  held.execution);
             });
           })
      .def("deposit",
           [](const HeldScan& held, const Readable& patches, bool kept, const Writable& images) {
             in_precision_of(images, [&]<class T>(T /*real*/) {
               deposit_patches<T>(held.scan, in<T>(patches), out<T>(images), rest_for(kept),
                                  held.execution);
             });
           })
      .def("illuminate",
           [](const HeldScan& held, bool far, const Readable& images, const Readable& probe,
              const Writable& waves) {
             in_precision_of(waves, [&]<class T>(T /*real*/) {
               illuminate<T>(held.scan, plane_for(far), in<T>(images), in<T>(probe), out<T>(waves),
                             held.execution);
             });
           })
      .def("adjoint",
           [](const HeldScan& held, bool far, const Readable& waves, const Readable& probe,
              bool kept, const Writable& images) {
             in_precision_of(images, [&]<class T>(T /*real*/) {
               illuminate_adjoint<T>(held.scan, plane_for(far), in<T>(waves), in<T>(probe),
                                     out<T>(images), rest_for(kept), held.execution);
             });
           })
      .def("probe_adjoint", [](const HeldScan& held, bool far, const Readable& waves,
                               const Readable& images, const Writable& probes) {
        in_precision_of(probes, [&]<class T>(T /*real*/) {
          illuminate_probe_adjoint<T>(held.scan, plane_for(far), in<T>(waves), in<T>(images),
                                      out<T>(probes), held.execution);
        });
      });
}

template <class T>
void bind_tomography(nb::module_& m, const char* lamino_name, const char* usfft_name) {
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  nb::class_<Lamino<T>>(m, lamino_name)
      .def("__init__",
           [](Lamino<T>* self, int n, double tilt, const Input<double>& theta, double eps,
              const Execution& execution) {
             const nb::gil_scoped_release released;
             new (self) Lamino<T>(n, tilt, view(theta), eps, execution);
           })
      .def(
          "forward",
          [](const Lamino<T>& own, const Readable& u, const Writable& data) {
            own.forward(in<T>(u), out<T>(data));
          },
          unlocked)
      .def(
          "adjoint",
          [](const Lamino<T>& own, const Readable& data, const Writable& u) {
            own.adjoint(in<T>(data), out<T>(u));
          },
          unlocked)
      .def(
          "cost",
          [](const Lamino<T>& own, const Readable& data, const Readable& u) {
            return own.cost(in<T>(data), in<T>(u));
          },
          unlocked)
      .def(
          "gradient",
          [](const Lamino<T>& own, const Readable& data, const Readable& u,
             const Writable& result) { own.gradient(in<T>(data), in<T>(u), out<T>(result)); },
          unlocked);
  m.def(
      usfft_name,
      [](int n, const Readable& x, double eps, const Execution& execution) {
        return usfft<T>(n, coordinates_of(x), eps, execution);
      },
      unlocked);
}

}  // namespace

void bind_imaging(nb::module_& m) {
  bind_scan(m);
  bind_tomography<float>(m, "Lamino32", "usfft32");
  bind_tomography<double>(m, "Lamino64", "usfft64");
  m.def("usfft_once", [](const Readable& values, const Readable& x, int n, double eps,
                         const Execution& execution, bool to_cube, const Writable& result) {
    in_precision_of(result, [&]<class T>(T /*real*/) {
      (to_cube ? us2eq<T> : eq2us<T>)(in<T>(values), coordinates_of(x), n, out<T>(result), eps,
                                      execution);
    });
  });
  m.def("gaussian_gridding", [](const Readable& values, const Readable& x, int cells, int reach,
                                double mu, const Execution& execution, bool to_cube,
                                const Writable& result) {
    in_precision_of(result, [&]<class T>(T /*real*/) {
      const auto gridder = gaussian_gridder<T>(coordinates_of(x), cells, reach, mu, execution);
      to_cube ? gridder.spread(in<T>(values), out<T>(result))
              : gridder.interpolate(in<T>(values), out<T>(result));
    });
  });
}

}  // namespace epicycle::bindings
