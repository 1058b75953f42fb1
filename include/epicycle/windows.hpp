// The window functions of scipy.signal.windows, on a CPU or a GPU. They need no compiler.
#pragma once

#include "epicycle/view.hpp"

namespace epicycle::windows {

/// With its parameters, in SciPy's order.
enum class Kind : std::uint8_t {
  barthann,
  bartlett,
  blackman,
  blackmanharris,
  bohman,
  boxcar,
  chebwin,  ///< Attenuation in dB.
  cosine,
  exponential,  ///< Centre (NaN for the middle), tau.
  flattop,
  gaussian,          ///< Standard deviation.
  general_cosine,    ///< Any number of coefficients.
  general_gaussian,  ///< Shape p, standard deviation.
  general_hamming,   ///< Alpha.
  hamming,
  hann,
  kaiser,                 ///< Beta.
  kaiser_bessel_derived,  ///< Beta. It is symmetric, and of even length.
  lanczos,
  nuttall,
  parzen,
  taylor,  ///< Side lobes, their level in dB, and 1 to scale the middle to 1 or else 0.
  triang,
  tukey,  ///< Alpha.
};

/// A window that is not symmetric is the start of a symmetric one that is a point longer. T is
/// float or double. The call returns when the work has finished.
template <class T>
void fill(View<T> out, Kind kind, std::span<const double> parameters = {}, bool symmetric = true,
          const Execution& execution = {});

}  // namespace epicycle::windows
