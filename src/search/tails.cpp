#include "search/tails.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace epicycle::periods {
namespace {

/// The width of the frequencies searched. The usual formula counts from 0 to the highest, and so
/// does this, unless that would overstate it by more than a tenth.
double bandwidth_of(const Axis& axis) {
  constexpr double kMostOverstated = 1.1;
  const double low = axis.frequency(0);
  const double high = axis.frequency(axis.size - 1);
  double width = high - low;
  for (int i = 0; i < axis.mask_count; ++i) {
    width -= std::max(0.0, std::min(high, axis.masks[i].high) - std::max(low, axis.masks[i].low));
  }
  return std::min(high, kMostOverstated * width);
}

/// √(2/n) Γ(n/2) / Γ((n - 1)/2)
double gamma_ratio(double n) {
  int sign = 0;
  return std::sqrt(2 / n) * std::exp(lgamma_r(n / 2, &sign) - lgamma_r((n - 1) / 2, &sign));
}

}  // namespace

bool Tails::hold_for(const Statistic& statistic) {
  return statistic.kind == Statistic::Kind::lomb_scargle && statistic.terms == 1 &&
         statistic.treatment.kind == Treatment::Kind::centred;
}

std::optional<Tails> Tails::of(const Task& task, std::size_t derivatives) {
  if (!hold_for(task.statistic)) return std::nullopt;
  const Curve& curve = task.curve;
  const double bandwidth = bandwidth_of(task.axis) * static_cast<double>(derivatives);
  Tails tails;
  tails.normalization_ = task.statistic.normalization;
  tails.null_freedom_ = curve.size - curve.band_count;
  tails.fit_freedom_ = tails.null_freedom_ - 2;
  tails.widths_ = std::max(1.0, bandwidth * curve.baseline);
  tails.rescaled_ = bandwidth * std::sqrt(4 * std::numbers::pi * curve.time_variance);
  if (tails.normalization_ != Normalization::psd) {
    tails.rescaled_ *= gamma_ratio(
        tails.normalization_ == Normalization::standard ? tails.null_freedom_ : tails.fit_freedom_);
  }
  return tails;
}

double Tails::single(double score) const {
  switch (normalization_) {
    case Normalization::standard:
      return std::pow(1 - std::min(score, 1.0), fit_freedom_ / 2);
    case Normalization::model:
      return std::pow(1 + score, -fit_freedom_ / 2);
    case Normalization::log:
      return std::exp(-fit_freedom_ * score / 2);
    default:
      return std::exp(-score);
  }
}

double Tails::crossings(double score) const {
  const double k = fit_freedom_;
  if (std::isinf(score)) return 0;
  switch (normalization_) {
    case Normalization::standard:
      return rescaled_ * std::pow(1 - std::min(score, 1.0), (k - 1) / 2) *
             std::sqrt(null_freedom_ * score / 2);
    case Normalization::model:
      return rescaled_ * single(score) * std::sqrt(k * score / 2);
    case Normalization::log:
      return rescaled_ * std::exp(-score * (k - 1) / 2) * std::sqrt(-k * std::expm1(-score) / 2);
    default:
      return rescaled_ * single(score) * std::sqrt(score);
  }
}

double Tails::baluev(double score) const {
  const double expected = crossings(score);
  return -std::expm1(-expected) + single(score) * std::exp(-expected);
}

double Tails::davies(double score) const { return single(score) + crossings(score); }

double Tails::naive(double score) const {
  return -std::expm1(widths_ * std::log1p(-single(score)));
}

}  // namespace epicycle::periods
