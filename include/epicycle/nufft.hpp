// Non-uniform FFTs in one to three dimensions, on a CPU or a GPU. T is float or double.
//
//   type 1   f[k] = Σ_j c[j] exp(sign i k·x_j)     for integers k, from -(N/2) to (N-1)/2 on each
//   axis type 2   c[j] = Σ_k f[k] exp(sign i k·x_j) type 3   f[k] = Σ_j c[j] exp(sign i s_k·x_j)
//   for any real s_k
//
// Modes are in C order, and coordinate d of a point goes with axis d. Taking the coordinates as
// exact, the relative L2 error is at most 2 eps. A call returns when its work has finished.
#pragma once

#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "epicycle/view.hpp"

namespace epicycle::nufft {

inline constexpr int kMostDimensions = 3;

template <class T>
inline constexpr double kSmallestEps = sizeof(T) == sizeof(float) ? 1e-6 : 1e-13;

enum class Order : std::uint8_t {
  centred,  ///< Rising from the most negative mode.
  fft,      ///< From 0, with the negative modes last.
};

struct Points {
  /// points × dimensions, in either precision whatever the data's.
  std::variant<View<const double>, View<const float>> coordinates;
  /// For a ragged batch, on the host: transform t has the points offsets[t] to offsets[t + 1].
  std::span<const std::int64_t> offsets;
  bool in_cycles = false;  ///< The period is 1 and not 2π. Not for type 3.
};

/// Complex or real.
template <class T>
using Values = std::variant<View<const std::complex<T>>, View<const T>>;

using Shape = std::vector<std::int64_t>;

struct Options {
  double eps = 1e-6;
  int sign = 0;  ///< +1 or -1; 0 means -1 for type 2, and +1 for the others.
  Order order = Order::centred;
  Execution execution;
};

/// One transform's points, sorted once for any number of calls, which threads may make at once.
///
/// An input that holds several transforms' values end to end is a batch on those points. A ragged
/// batch takes each point's value once, and has modes for each of its transforms.
template <class T>
class Plan {
 public:
  static Plan type1(const Shape& modes, const Options& options = {});
  static Plan type2(const Shape& modes, const Options& options = {});
  static Plan type3(int dimensions, const Options& options = {});

  /// The plan keeps what it needs of them. Only type 3 has targets.
  void set_points(const Points& points, const Points& targets = {});

  void execute(const Values<T>& in, View<std::complex<T>> out) const;

  /// The conjugate transpose, from what `execute` gives to what it takes.
  void adjoint(const Values<T>& in, View<std::complex<T>> out) const;

  /// A linear map with points on one side or both.
  class Map;

 private:
  Plan(int type, Shape modes, Options options);
  void apply(const Values<T>& in, View<std::complex<T>> out, bool adjoint) const;

  int type_;
  Shape modes_;
  Options options_;
  std::shared_ptr<const Map> map_;
};

/// What a point is spread with.
struct Window {
  int width = 0;  ///< In cells: even, and at most 16.
  /// At a distance in cells of under width / 2. It must be even, and smooth within each cell.
  std::function<double(double)> value;

  /// The Kaiser-Bessel window with which a grid of twice the modes meets eps.
  static Window for_tolerance(double eps, int dimensions);
};

/// Spreading and interpolation alone, on a periodic grid of any shape, with batches as in a Plan.
/// Along an axis of n cells, cell l lies at 2π l / n; if centred, at 2π (l - n/2) / n.
template <class T>
class Spreader {
 public:
  Spreader(const Shape& grid, const Window& window, const Points& points, Order order = Order::fft,
           const Execution& execution = {});

  /// grid[l] = Σ_j c[j] Π_d window(l_d - x_jd), with x in cells.
  void spread(const Values<T>& strengths, View<std::complex<T>> grid) const;

  /// Its transpose.
  void interpolate(const Values<T>& grid, View<std::complex<T>> values) const;

 private:
  Execution execution_;
  std::shared_ptr<const typename Plan<T>::Map> map_;
};

template <class T>
void type1(const Points& x, const Values<T>& c, const Shape& modes, View<std::complex<T>> f,
           const Options& options = {});

template <class T>
void type2(const Points& x, const Values<T>& f, const Shape& modes, View<std::complex<T>> c,
           const Options& options = {});

template <class T>
void type3(int dimensions, const Points& x, const Values<T>& c, const Points& s,
           View<std::complex<T>> f, const Options& options = {});

}  // namespace epicycle::nufft
