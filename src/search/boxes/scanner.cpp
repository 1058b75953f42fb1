#include "search/boxes/scanner.hpp"

#include <numbers>
#include <numeric>
#include <optional>

#include "runtime/cpu/scratch.hpp"
#include "search/boxes/timeline.hpp"

namespace epicycle::periods {
namespace {

/// Steps through every point by about the golden ratio. Neighbours in time share a bin, and adding
/// them one after another would make each wait for the last.
std::int64_t scattering_step(int size) {
  auto step = static_cast<std::int64_t>(size / std::numbers::phi);
  while (std::gcd(step, std::int64_t{size}) != 1) ++step;
  return step;
}

/// Each is the step between rounded running sums, so that the totals are exact.
template <class T>
std::vector<BoxWords<T>> words_of(std::span<const double> weights, std::span<const double> products,
                                  double product_sizes) {
  using Word = typename BoxWords<T>::Word;
  std::vector<BoxWords<T>> words(weights.size());
  double weight_owed = 0;
  double product_owed = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    weight_owed += weights[i] * BoxWords<T>::kWhole;
    product_owed += products[i] / product_sizes * BoxWords<T>::kWhole;
    words[i] = {static_cast<Word>(weight_owed), static_cast<Word>(product_owed)};
    weight_owed -= static_cast<double>(words[i].weight);
    product_owed -= static_cast<double>(words[i].product);
  }
  return words;
}

}  // namespace

std::vector<Axis> box_ladder(const BoxRule& rule, double low, double high, double baseline,
                             double drift, double most_trials) {
  std::vector<Axis> axes;
  while (low < high) {
    const double top = std::min(high, BoxRule::rung_under(1.5 * BoxRule::rung_under(low)));
    const double steps = std::ceil((top - low) * baseline / (drift * rule.duty_at(low)));
    most_trials -= steps;
    if (most_trials < 0) return axes;
    axes.push_back(
        {low, (top - low) / steps, static_cast<std::int64_t>(steps), nullptr, nullptr, 0});
    low = top;
  }
  if (low == high)
    axes.push_back({high, axes.empty() ? 0 : axes.back().step, 1, nullptr, nullptr, 0});
  return axes;
}

BoxScanner::BoxScanner(const Star& star, const BoxRule& rule, int gpu, Crew& crew)
    : rule_(rule), gpu_(gpu), crew_(crew), time_(star.size()) {
  const int size = star.size();
  const double least_error = std::ranges::min(star.error);
  const auto weight_of = [&](int i) { return std::pow(least_error / star.error[i], 2); };
  std::vector<double> weights(size);
  std::vector<double> products(size);
  const std::int64_t step = scattering_step(size);
  double total = 0;
  double squares = 0;
  for (int band = 0; band < star.bands(); ++band) {
    double weight = std::numeric_limits<double>::min();
    double sum = 0;
    for (int i = star.band_begin(band); i < star.band_ends[band]; ++i) {
      weight += weight_of(i);
      sum += weight_of(i) * star.value[i];
    }
    total += weight;
    for (int i = star.band_begin(band); i < star.band_ends[band]; ++i) {
      const std::int64_t place = i * step % size;
      const double value = star.value[i] - sum / weight;
      time_[place] = star.time[i];
      weights[place] = weight_of(i);
      products[place] = weight_of(i) * value;
      squares += products[place] * value;
    }
  }
  deviation_ = std::sqrt(std::max(squares / total, std::numeric_limits<double>::min()));
  chi2_ = std::pow(std::sqrt(squares) / least_error, 2);
  product_sizes_ = std::numeric_limits<double>::min();
  for (int i = 0; i < size; ++i) {
    least_weight_ = std::min(least_weight_, weights[i] /= total);
    product_sizes_ += std::abs(products[i] /= total * deviation_);
  }
  words_ = {words_of<float>(weights, products, product_sizes_),
            words_of<double>(weights, products, product_sizes_)};
}

bool BoxScanner::suits_float() const {
  constexpr double kLeastWeight = 5e-6;
  return least_weight_ > kLeastWeight;
}

template <class T>
BoxPoints<T> BoxScanner::points() const {
  constexpr double kRounding = 8 * std::numeric_limits<T>::epsilon();
  return {time_.data(), std::get<std::vector<BoxWords<T>>>(words_).data(),
          static_cast<int>(time_.size()), static_cast<T>(product_sizes_ / BoxWords<T>::kWhole),
          static_cast<T>(std::max(least_weight_ / 4, kRounding))};
}

template <class T>
void BoxScanner::scan(std::span<const Axis> axes, double work,
                      const std::function<void(const BoxRun&, const T*)>& take) const {
  constexpr std::int64_t kMostHeld = 1 << 20;
  constexpr double kTrialsWorthSorting = 100;
  // In points and edges: a few milliseconds of either device.
  const double steps_per_run = gpu_ == kHost ? 1 << 20 : 1 << 30;
  double trials = 0;
  for (const Axis& axis : axes) trials += static_cast<double>(axis.size);
  const Scratch<T> strengths(static_cast<std::size_t>(std::min<double>(trials, kMostHeld)));
  std::optional<Timeline<T>> timeline;
  const double last_time = std::ranges::max(time_);
  std::vector<BoxRun> runs;
  std::vector<std::int64_t> starts{0};
  const auto finish_runs = [&] {
    if constexpr (kWithCuda) {
      if (gpu_ != kHost) scan_boxes_on_gpu(gpu_, rule_, points<T>(), runs, strengths.data());
    }
    crew_.for_each(gpu_ == kHost ? std::ssize(runs) : 0, [&](std::int64_t k) {
      EPICYCLE_FOR_HOST_ISA(exported_scan_boxes(rule_, points<T>(), timeline ? &*timeline : nullptr,
                                                runs[k], &strengths[starts[k]]));
      crew_.advance(work * runs[k].count / trials);
    });
    if (gpu_ != kHost) crew_.advance(work * static_cast<double>(starts.back()) / trials);
    for (std::size_t k = 0; k < runs.size(); ++k) take(runs[k], &strengths[starts[k]]);
    runs.clear();
    starts.resize(1);
  };
  for (const Axis& axis : axes) {
    for (std::int64_t first = 0; first < axis.size;) {
      const BoxBins bins(rule_, axis.frequency(first));
      if (gpu_ == kHost && !timeline && trials > kTrialsWorthSorting &&
          timeline_steps(bins, last_time) < size())
        timeline.emplace(points<T>());
      const double steps =
          bins.edges() + std::min<double>(size(), timeline ? timeline->steps(bins) : kInfinity);
      const auto count = std::min({axis.size - first, kMostHeld - starts.back(),
                                   static_cast<std::int64_t>(steps_per_run / steps) + 1});
      runs.push_back({axis, first, static_cast<int>(count)});
      starts.push_back(starts.back() + count);
      first += count;
      constexpr std::size_t kMostGpuRuns = 64;  // So that Ctrl-C is seen.
      if (starts.back() == kMostHeld || (gpu_ != kHost && runs.size() == kMostGpuRuns))
        finish_runs();
    }
  }
  if (!runs.empty()) finish_runs();
}

template void BoxScanner::scan(std::span<const Axis>, double,
                               const std::function<void(const BoxRun&, const float*)>&) const;
template void BoxScanner::scan(std::span<const Axis>, double,
                               const std::function<void(const BoxRun&, const double*)>&) const;

std::vector<double> BoxScanner::strengths_at(std::span<const double> frequencies) const {
  std::vector<double> strengths(frequencies.size());
  const BoxRun run{{0, 0, std::ssize(frequencies), frequencies.data(), nullptr, 0},
                   0,
                   static_cast<int>(frequencies.size())};
  EPICYCLE_FOR_HOST_ISA(
      exported_scan_boxes<double>(rule_, points<double>(), nullptr, run, strengths.data()));
  return strengths;
}

Box BoxScanner::best_at(double frequency) const {
  const BoxPoints<double> own = points<double>();
  const BoxBins bins(rule_, frequency);
  std::vector<BoxWords<double>> cells(bins.count);
  for (int i = 0; i < own.size; ++i) {
    BoxWords<double>& cell = cells[bins.of(own.time[i])];
    cell = {cell.weight + own.words[i].weight, cell.product + own.words[i].product};
  }
  Box best;
  for (int start = 0; start < bins.count; ++start) {
    BoxWords<double> inside{};
    for (int width = 1, k = 0; width <= bins.widest; ++width) {
      const BoxWords<double>& cell =
          cells[start + width - 1 - (start + width > bins.count ? bins.count : 0)];
      inside = {inside.weight + cell.weight, inside.product + cell.product};
      if (width < rule_.widths[k]) continue;
      while (k + 1 < rule_.width_count && rule_.widths[k] <= width) ++k;
      const double r = static_cast<double>(inside.weight) / BoxWords<double>::kWhole;
      const double s = static_cast<double>(inside.product) * own.product_unit;
      const double strength =
          box_strength(r, s, rule_.either_way, rule_.likelihood, own.least_share);
      constexpr double kClearlyMore = 1 + 1e-12;
      if (strength <= best.strength * kClearlyMore) continue;
      // A box that runs past the end holds the short last bin.
      const double span =
          (width - (start + width >= bins.count ? bins.count - bins.per_turn : 0)) / bins.per_turn;
      const double middle = start / bins.per_turn + span / 2;
      const double per_turn = frequency / bins.frequency;
      best = {strength, deviation_ * s / (r * (1 - r)), deviation_ / std::sqrt(chi2_ * r * (1 - r)),
              (middle - std::floor(middle)) * per_turn, span * per_turn};
    }
  }
  return best;
}

}  // namespace epicycle::periods
