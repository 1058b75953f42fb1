#include "epicycle/fourier.hpp"

#include <cmath>

#include "runtime/require.hpp"
#include "search/job.hpp"

namespace epicycle {
namespace {

using namespace periods;

FourierFit no_fit(Status status) {
  FourierFit fit{status, 0, kNaN, kNaN, kNaN, kNaN, kNaN};
  fit.cosine.fill(kNaN);
  fit.sine.fill(kNaN);
  return fit;
}

FourierFit reported(const Row& row, const Fit& fit) {
  const Curve& curve = row.task->curve;
  const int parameters = curve.band_count + 1 + 2 * fit.order;
  const double bic = curve.chi2 * (1 - fit.power) + parameters * std::log(curve.size);
  FourierFit result{Status::ok, fit.order, fit.power, bic, row.sampling.first_time,
                    fit.offset, fit.slope};
  for (int k = 0; k < kMostTerms; ++k) {
    result.cosine[k] = fit.coefficient[2 * k];
    result.sine[k] = fit.coefficient[2 * k + 1];
  }
  return result;
}

}  // namespace

std::vector<FourierFit> fourier_fit(const Curves& curves, std::span<const double> frequencies,
                                    std::span<const double> derivatives, const MultiHarmonic& model,
                                    const Options& options) {
  require(std::ssize(frequencies) == curves.size(), "fourier_fit: ", curves.size(), " curves but ",
          frequencies.size(), " frequencies");
  require(derivatives.empty() || derivatives.size() == frequencies.size(),
          "fourier_fit: ", curves.size(), " curves but ", derivatives.size(),
          " period derivatives");
  for (std::size_t i = 0; i < frequencies.size(); ++i) {
    if (std::isnan(frequencies[i])) continue;
    require(frequencies[i] > 0 && std::isfinite(frequencies[i]),
            "fourier_fit: a frequency must be positive and finite, not ", frequencies[i]);
    require(derivatives.empty() || std::abs(derivatives[i]) < 1, "fourier_fit: curve ", i,
            "'s period derivative must lie between -1 and 1");
  }
  // Nothing is scanned, so one trial of no consequence stands for the grid.
  const Method method = model;
  const Setup setup("fourier_fit", {&method, 1}, Grid{0, 1, 1}, near_to(curves, options),
                    Setup::Purpose::spectrum);
  std::vector<FourierFit> results(curves.size());
  run_job(setup, curves, Precision::float64, options.execution.progress,
          [&](Chunk& chunk, Worker& worker) {
            std::vector<FitRequest> requests;
            for (const Row& row : chunk.rows) {
              const double frequency = frequencies[row.curve];
              if (row.status != Status::ok || std::isnan(frequency)) {
                results[row.curve] =
                    no_fit(row.status == Status::ok ? Status::no_peak : row.status);
              } else {
                requests.push_back(
                    {row.task, frequency, derivatives.empty() ? 0 : derivatives[row.curve]});
              }
            }
            std::vector<Fit> fits(requests.size());
            worker.describe(requests, fits);
            for (std::size_t i = 0; i < fits.size(); ++i) {
              const Row& row = chunk.rows[requests[i].task->index];
              results[row.curve] = reported(row, fits[i]);
            }
          });
  return results;
}

}  // namespace epicycle
