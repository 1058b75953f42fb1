// By the Fourier slice theorem: a NUFFT to each projection's spectrum, and an FFT from that.
#include <algorithm>
#include <numeric>

#include "epicycle/imaging.hpp"
#include "fft/grid_fft.hpp"
#include "imaging/lamino_steps.hpp"
#include "runtime/each.hpp"
#include "runtime/require.hpp"

namespace epicycle::imaging {
namespace {

constexpr const char* kCaller = "Lamino";
constexpr double kSecondsPerPixel = 5e-9;

Complex<double> direction_of(double angle) {
  require(std::isfinite(angle), kCaller, ": an angle is NaN or infinite");
  return {std::cos(angle), std::sin(angle)};
}

}  // namespace

template <class T>
struct Lamino<T>::State {
  int n;
  std::int64_t angles;
  int gpu;
  Execution execution;
  nufft::Plan<T> plan;
  Memory<Complex<T>> ramp;

  [[nodiscard]] std::int64_t pixels() const { return angles * n * n; }

  [[nodiscard]] Call call() const { return {kCaller, gpu, execution, kSecondsPerPixel * pixels()}; }

  void check(std::int64_t data, std::int64_t volume) const {
    require(data == pixels() && volume == std::int64_t{n} * n * n, kCaller, ": the data must be ",
            angles, " × ", n, "² and the volume ", n, "³, not ", data, " and ", volume, " values");
  }

  [[nodiscard]] Out<T> view(Complex<T>* slices) const {
    return {reinterpret_cast<std::complex<T>*>(slices), pixels(), gpu};
  }

  void project(Call& call, In<T> volume, Complex<T>* data) const {
    plan.execute(volume, view(data));
    each(call, pixels(), CentreSlices<T>{n, ramp.get(), 1, static_cast<T>(1.0 / n / n), data});
    fft::transform_squares(call, data, n, angles, Direction::inverse);
  }

  /// Uses up the data.
  void project_back(Call& call, Complex<T>* data, double scale, Out<T> volume) const {
    fft::transform_squares(call, data, n, angles, Direction::forward);
    each(call, pixels(), CentreSlices<T>{n, ramp.get(), -1, static_cast<T>(scale / n / n), data});
    plan.adjoint(In<T>(view(data)), volume);
  }

  /// Leaves the residual in `model`.
  double misfit(Call& call, In<T> data, In<T> volume, Complex<T>* model) const {
    check(data.size, volume.size);
    project(call, volume, model);
    const std::int64_t run = std::max<std::int64_t>(64, ceil_div(pixels(), 1 << 16));
    std::vector<double> sums(ceil_div(pixels(), run));
    const std::int64_t parts = std::ssize(sums);
    const auto found = call.allocate<double>(parts);
    // A GPU's threads read side by side, and a CPU's in runs.
    each(call, parts,
         Misfit<T>{pixels(), run, call.on_gpu() ? 1 : run, call.on_gpu() ? parts : 1, call.in(data),
                   model, found.get()});
    call.copy(sums.data(), found.get(), parts * sizeof(double), true);
    return std::accumulate(sums.begin(), sums.end(), 0.0);
  }
};

template <class T>
Lamino<T>::Lamino(int n, double tilt, std::span<const double> theta, double eps,
                  const Execution& execution) {
  require(n >= 1, kCaller, ": n must be at least 1, not ", n);
  const double pixels = static_cast<double>(theta.size()) * n * n;
  require(pixels < 0x1p31, kCaller, ": ", pixels,
          " pixels of data are too many; the limit is 2^31");
  // The NUFFT promises twice its eps.
  const double inner_eps =
      eps >= nufft::kSmallestEps<T> && eps < 1 ? std::max(eps / 2, nufft::kSmallestEps<T>) : eps;
  State state{n, std::ssize(theta), gpu_for(kCaller, execution.device, {}), execution,
              nufft::Plan<T>::type2({n, n, n}, {.eps = inner_eps, .execution = execution})};
  std::vector<Complex<double>> angles(theta.size());
  std::ranges::transform(theta, angles.begin(), direction_of);
  std::vector<Complex<T>> ramp;
  for (std::int64_t k = 0; k < n; ++k) {
    const auto turn = phasor(wrapped(-static_cast<double>(k * (n / 2) % n) / n));
    ramp.push_back({static_cast<T>(turn.re), static_cast<T>(turn.im)});
  }

  Call call = state.call();
  call.require_room(3 * pixels * sizeof(double), "the frequencies");
  state.ramp = call.allocate<Complex<T>>(n);
  call.copy(state.ramp.get(), ramp.data(), n * sizeof(Complex<T>), false);
  const auto frequencies = call.allocate<double>(3 * state.pixels());
  each(call, state.pixels(),
       SliceFrequencies{n, direction_of(tilt), call.in(View<const Complex<double>>(angles)),
                        frequencies.get()});
  state.plan.set_points(
      {.coordinates = View<const double>(frequencies.get(), 3 * state.pixels(), state.gpu),
       .in_cycles = true});
  call.finish();
  state_ = std::make_shared<const State>(std::move(state));
}

template <class T>
void Lamino<T>::forward(In<T> volume, Out<T> data) const {
  state_->check(data.size, volume.size);
  Call call = state_->call();
  state_->project(call, volume, call.out(data));
  call.finish();
}

template <class T>
void Lamino<T>::adjoint(In<T> data, Out<T> volume) const {
  state_->check(data.size, volume.size);
  Call call = state_->call();
  const auto copy = call.allocate<Complex<T>>(data.size);
  call.copy(copy.get(), call.in(data), data.size * sizeof(Complex<T>), false);
  state_->project_back(call, copy.get(), 1, volume);
  call.finish();
}

template <class T>
double Lamino<T>::cost(In<T> data, In<T> volume) const {
  Call call = state_->call();
  const auto model = call.allocate<Complex<T>>(state_->pixels());
  return state_->misfit(call, data, volume, model.get());
}

template <class T>
void Lamino<T>::gradient(In<T> data, In<T> volume, Out<T> out) const {
  state_->check(data.size, out.size);
  Call call = state_->call();
  const auto residual = call.allocate<Complex<T>>(state_->pixels());
  state_->misfit(call, data, volume, residual.get());
  state_->project_back(call, residual.get(),
                       1.0 / std::max(1.0, static_cast<double>(state_->angles * volume.size)), out);
  call.finish();
}

template class Lamino<float>;
template class Lamino<double>;

}  // namespace epicycle::imaging
