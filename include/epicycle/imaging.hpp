// Operators of X-ray imaging, on a CPU or a GPU. T is float or double, and arrays are in C order.
//
// Grids are centred: index i of n stands for i - n/2. A call returns when its work has finished.
#pragma once

#include "epicycle/nufft.hpp"

namespace epicycle::imaging {

template <class T>
using In = View<const std::complex<T>>;
template <class T>
using Out = View<std::complex<T>>;

/// In either precision, whatever the data's.
using Coordinates = std::variant<View<const double>, View<const float>>;

/// Between a cube of n³ and frequencies x (points × 3, in cycles). `execute` is eq2us,
/// F[j] = Σ_k f[k] exp(-2πi k·x_j), and `adjoint` is us2eq at -x.
template <class T>
nufft::Plan<T> usfft(int n, const Coordinates& x, double eps = 1e-3,
                     const Execution& execution = {});

template <class T>
void eq2us(In<T> cube, const Coordinates& x, int n, Out<T> samples, double eps = 1e-3,
           const Execution& execution = {});

/// f[k] = Σ_j F[j] exp(-2πi k·x_j): the same sign, so the transpose of eq2us.
template <class T>
void us2eq(In<T> samples, const Coordinates& x, int n, Out<T> cube, double eps = 1e-3,
           const Execution& execution = {});

/// `interpolate` is gather and `spread` is scatter, on a periodic cube of `cells` a side. Along
/// each axis a point has the 2m nearest cells l, with weights √(π/μ) exp(-π² (l/cells - x)² / μ).
template <class T>
nufft::Spreader<T> gaussian_gridder(const Coordinates& x, int cells, int m, double mu,
                                    const Execution& execution = {});

/// Laminography: from a volume of n³, which turns about axis 0, to a projection of n² at each
/// angle.
template <class T>
class Lamino {
 public:
  /// Angles are in radians, and on the host. With Device::Kind::automatic it runs on the CPU.
  Lamino(int n, double tilt, std::span<const double> theta, double eps = 1e-3,
         const Execution& execution = {});

  void forward(In<T> volume, Out<T> data) const;
  void adjoint(In<T> data, Out<T> volume) const;

  /// ‖forward(volume) - data‖²
  [[nodiscard]] double cost(In<T> data, In<T> volume) const;

  /// adjoint(forward(volume) - data) / (angles · n³)
  void gradient(In<T> data, In<T> volume, Out<T> out) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// Where square windows lie on a batch of images.
///
/// A window is interpolated bilinearly, and reads zeros outside its image. It sits in the middle of
/// a patch of `padded_width`, with the odd pixel of padding after it.
struct Scan {
  Coordinates positions;  ///< images × count × (row, column) of each window's first corner.
  std::int64_t images = 1;
  int height = 0;
  int width = 0;
  int patch_width = 0;
  int padded_width = 0;  ///< 0 means no padding.
  int repeats = 1;       ///< Copies of each patch, or modes of the probe.
};

/// What happens to the part of an output that an operator does not define.
enum class Rest : std::uint8_t {
  cleared,
  kept,  ///< A patch's padding stays as it is, and an image is added to.
};

/// `patches` is images × count × repeats × padded_width².
template <class T>
void extract_patches(const Scan& scan, In<T> images, Out<T> patches, Rest rest = Rest::cleared,
                     const Execution& execution = {});

/// Its transpose, which repeats exactly. An image's patches may be any divisor of count × repeats
/// that is a multiple of repeats, and are then used in rotation.
template <class T>
void deposit_patches(const Scan& scan, In<T> patches, Out<T> images, Rest rest = Rest::cleared,
                     const Execution& execution = {});

/// Where the wave of ptychography is wanted.
enum class Plane : std::uint8_t {
  near,  ///< The probe times each window, padded with zeros.
  far,   ///< The unitary 2-D FFT of that, with frequency 0 first.
};

/// `probe` is images × (count or 1) × repeats × patch_width², and `waves` is shaped like patches.
template <class T>
void illuminate(const Scan& scan, Plane plane, In<T> images, In<T> probe, Out<T> waves,
                const Execution& execution = {});

/// The adjoint in the images.
template <class T>
void illuminate_adjoint(const Scan& scan, Plane plane, In<T> waves, In<T> probe, Out<T> images,
                        Rest rest = Rest::cleared, const Execution& execution = {});

/// The adjoint in a probe for each position: images × count × repeats × patch_width².
template <class T>
void illuminate_probe_adjoint(const Scan& scan, Plane plane, In<T> waves, In<T> images,
                              Out<T> probes, const Execution& execution = {});

}  // namespace epicycle::imaging
