// The unequally spaced FFT of tomography is a NUFFT in three dimensions, with x in cycles.
#include <cmath>

#include "epicycle/imaging.hpp"
#include "runtime/require.hpp"
#include "runtime/turns.hpp"

namespace epicycle::imaging {
namespace {

nufft::Points in_cycles(const Coordinates& x) { return {.coordinates = x, .in_cycles = true}; }

}  // namespace

template <class T>
nufft::Plan<T> usfft(int n, const Coordinates& x, double eps, const Execution& execution) {
  auto plan = nufft::Plan<T>::type2({n, n, n}, {.eps = eps, .execution = execution});
  plan.set_points(in_cycles(x));
  return plan;
}

template <class T>
void eq2us(In<T> cube, const Coordinates& x, int n, Out<T> samples, double eps,
           const Execution& execution) {
  nufft::type2<T>(in_cycles(x), cube, {n, n, n}, samples, {.eps = eps, .execution = execution});
}

template <class T>
void us2eq(In<T> samples, const Coordinates& x, int n, Out<T> cube, double eps,
           const Execution& execution) {
  nufft::type1<T>(in_cycles(x), samples, {n, n, n}, cube,
                  {.eps = eps, .sign = -1, .execution = execution});
}

template <class T>
nufft::Spreader<T> gaussian_gridder(const Coordinates& x, int cells, int m, double mu,
                                    const Execution& execution) {
  // A window is a polynomial in each cell. In float that follows a Gaussian of 0.7 cells to 1e-6.
  // Windows of 10 cells are computed in double, which follows one of 0.3 as closely.
  constexpr double kNarrowestInFloat = 0.7;
  constexpr double kNarrowest = 0.3;
  constexpr int kWidthInDouble = 10;
  const double sigma = cells * std::sqrt(mu / 2) / std::numbers::pi;
  require(m >= 1 && m <= 8, "gather and scatter: m must be from 1 to 8, not ", m);
  require(sigma >= kNarrowest && sigma < kInfinity,
          "gather and scatter: mu must make a Gaussian at least ", kNarrowest, " cells wide, and ",
          mu, " makes one of ", sigma);
  const nufft::Window window{
      sigma < kNarrowestInFloat ? std::max(2 * m, kWidthInDouble) : 2 * m, [=](double distance) {
        const double height = std::abs(distance) < m ? std::sqrt(std::numbers::pi / mu) : 0;
        return height * std::exp(-distance * distance / (2 * sigma * sigma));
      }};
  return {{cells, cells, cells}, window, in_cycles(x), nufft::Order::centred, execution};
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EPICYCLE_INSTANTIATE(T)                                                             \
  template nufft::Plan<T> usfft<T>(int, const Coordinates&, double, const Execution&);      \
  template void eq2us<T>(In<T>, const Coordinates&, int, Out<T>, double, const Execution&); \
  template void us2eq<T>(In<T>, const Coordinates&, int, Out<T>, double, const Execution&); \
  template nufft::Spreader<T> gaussian_gridder<T>(const Coordinates&, int, int, double,     \
                                                  const Execution&);
// NOLINTEND(bugprone-macro-parentheses)
EPICYCLE_INSTANTIATE(float)
EPICYCLE_INSTANTIATE(double)

}  // namespace epicycle::imaging
