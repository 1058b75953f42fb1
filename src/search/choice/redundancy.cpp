#include "search/choice/redundancy.hpp"

namespace epicycle::periods {

Nights::Nights(const Sample& sample) : places_(sample.time.size()) {
  constexpr double kClose = 0.04;  // Days.
  const double close = std::min(kClose, sample.baseline / 200);
  sample.each_point([&](std::size_t /*band*/, int place) {
    entries_.push_back({sample.time[place], place, 0, 0});
  });
  std::ranges::stable_sort(entries_, {}, &Entry::time);
  int begin = 0;
  int end = 0;
  for (Entry& entry : entries_) {
    while (entries_[begin].time < entry.time - close) ++begin;
    while (end < sample.points && entries_[end].time <= entry.time + close) ++end;
    entry.begin = begin;
    entry.end = end;
  }
}

int Nights::groups() const {
  int count = 0;
  for (int first = 0; first < std::ssize(entries_); first = entries_[first].end) ++count;
  return count;
}

double Nights::agreement(std::span<const double> pulls) const {
  constexpr double kDoubt = 3;  // In pulls squared: a few pairs prove little.
  std::vector<double> sums{0};
  for (const Entry& entry : entries_) sums.push_back(sums.back() + pulls[entry.place]);
  double products = 0;
  double squares = kDoubt;
  for (const Entry& entry : entries_) {
    if (entry.end - entry.begin == 1) continue;
    const double own = pulls[entry.place];
    products += own * (sums[entry.end] - sums[entry.begin] - own) / (entry.end - entry.begin - 1);
    squares += own * own;
  }
  return std::clamp(products / squares, 0.0, 1.0);
}

std::vector<double> Nights::shares(double agreement) const {
  std::vector<double> result(places_);
  for (const Entry& entry : entries_)
    result[entry.place] = 1 / (1 + agreement * (entry.end - entry.begin - 1));
  return result;
}

double Nights::wander(std::span<const double> pulls, std::span<const double> shares) const {
  // One value for each group of close points.
  std::vector<double> groups;
  for (int first = 0; first < std::ssize(entries_); first = entries_[first].end) {
    double sum = 0;
    for (int k = first; k < entries_[first].end; ++k)
      sum += pulls[entries_[k].place] * shares[entries_[k].place];
    groups.push_back(sum);
  }
  const auto covariance = [&](std::size_t lag) {
    double sum = 0;
    for (std::size_t i = lag; i < groups.size(); ++i) sum += groups[i] * groups[i - lag];
    return sum;
  };
  // The autocorrelation is summed while it stands above its own noise, at ever wider lags.
  const double variance = covariance(0);
  double factor = 1;
  for (std::size_t lag = 1, stride = 1; lag < groups.size(); lag += stride, stride = 1 + lag / 8) {
    const double correlation = covariance(lag) / variance;
    if (!(correlation > 2 / std::sqrt(groups.size()))) break;
    factor += 2 * correlation * static_cast<double>(stride);
  }
  constexpr double kFewestIndependent = 20;
  return std::clamp(static_cast<double>(groups.size()) / kFewestIndependent, 1.0, factor);
}

}  // namespace epicycle::periods
