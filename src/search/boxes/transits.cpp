#include "search/boxes/transits.hpp"

#include "search/boxes/crests.hpp"
#include "search/boxes/rules.hpp"
#include "search/find_peaks.hpp"
#include "search/peaks/confirm.hpp"
#include "search/significance.hpp"
#include "search/statistics/statistic.hpp"

namespace epicycle::periods {
namespace {

/// A star, and how it is to be scanned.
struct Subject {
  Subject(const Setup& setup, const BLS& method, const Curves& curves, std::int64_t index)
      : star(curves, index, setup.options()) {
    if (star.status != Status::ok) return;
    if (method.detrend > 0) remove_trend(star, method.detrend);
    rule = rule_for(method, star);
    const double baseline = star.sampling.baseline;
    const auto* limits = std::get_if<AutoGrid>(&setup.frequencies());
    axes = limits != nullptr ? ladder_for(method, rule, *limits, baseline)
                             : std::vector{setup.trials().axis_for(star.sampling, index)};
    for (Axis& axis : axes) {
      axis.masks = setup.trials().masks().data();
      axis.mask_count = static_cast<int>(setup.trials().masks().size());
    }
    if (axes.empty() || axes[0].size == 0) {
      star.status = Status::no_trials;
      return;
    }
    const Axis& last = axes.back();
    const double lowest =
        last.list != nullptr ? *std::min_element(last.list, last.list + last.size) : axes[0].start;
    const double bins = rule.bins_per_turn(std::max(lowest, rule.lowest_frequency));
    require(bins <= kMostBinsPerTurn, "BLS: curve ", index, "'s longest period takes ", bins,
            " bins of the shortest duration over oversample; the limit is 2^22");
  }

  Star star;
  BoxRule rule{};
  std::vector<Axis> axes;
};

/// From a strength to the method's objective.
auto reporter(const BoxRule& rule, const BoxScanner& scanner) {
  return [likelihood = rule.likelihood, chi2 = scanner.chi2()](double strength) {
    return likelihood ? strength * chi2 / 2 : std::sqrt(strength * chi2);
  };
}

void make_room_for_boxes(Peaks& peaks) {
  for (auto* column :
       {&peaks.depth, &peaks.depth_error, &peaks.duration, &peaks.transit_time, &peaks.snr})
    column->assign(peaks.frequency.size(), kNaN);
}

void write_box(const Star& star, const Box& box, Peaks& peaks, std::int64_t at) {
  const double period = 1 / peaks.frequency[at];
  peaks.depth[at] = std::abs(box.depth) * star.unit;
  peaks.depth_error[at] = box.depth_error * star.unit;
  peaks.duration[at] = box.width * period;
  peaks.transit_time[at] = star.sampling.first_time + box.middle * period;
  peaks.snr[at] = std::abs(box.depth) / box.depth_error;
}

class TransitSearch {
 public:
  TransitSearch(const Setup& setup, const Subject& subject, Crew& crew)
      : options_(setup.options()),
        subject_(subject),
        scanner_(subject.star, subject.rule, gpu_of(setup), crew) {}

  void run(Peaks& result, std::int64_t curve) {
    const double separation =
        options_.refine ? 1 / subject_.star.sampling.baseline : std::numeric_limits<double>::min();
    Crests crests(kRefined + 2 * options_.peaks, separation);
    scanner_.suits_float() ? scan<float>(crests) : scan<double>(crests);
    std::vector<Peak> pool;
    for (const auto& crest : std::move(crests).ranked())
      pool.push_back(confirmed(crest, options_.refine && pool.size() < kRefined));
    Peak ranked[kMostPeaks];
    rank_peaks(SoloTeam{}, pool.data(), static_cast<int>(pool.size()), separation, ranked,
               options_.peaks);

    const Yardstick yardstick = options_.significance == Significance::mean
                                    ? mean_and_deviation(moments_)
                                    : median_and_mad(sample_);
    if (!(ranked[0].score > 0)) result.status[curve] = Status::no_peak;
    for (int rank = 0; rank < options_.peaks && ranked[rank].score > 0; ++rank) {
      const std::int64_t at = curve * options_.peaks + rank;
      result.frequency[at] = ranked[rank].frequency;
      result.score[at] = reporter(subject_.rule, scanner_)(ranked[rank].score);
      result.period_derivative[at] = 0;
      result.significance[at] = yardstick.measure(result.score[at], result.score[at]);
      write_box(subject_.star, scanner_.best_at(ranked[rank].frequency), result, at);
    }
  }

 private:
  /// The same for any number of peaks, so that the first does not depend on that.
  static constexpr std::size_t kRefined = 12;

  template <class T>
  void scan(Crests& crests) {
    std::int64_t trials = 0;
    for (const Axis& axis : subject_.axes) trials += axis.size;
    const std::int64_t stride =
        options_.significance == Significance::median ? ceil_div(trials, kMostTrialsHeld) : 0;
    const auto reported = reporter(subject_.rule, scanner_);
    scanner_.scan<T>(subject_.axes, 1, [&](const BoxRun& run, const T* strengths) {
      crests.take(run, strengths);
      const bool some_masked = run.axis.may_mask(run.first, run.count);
      for (int k = 0; k < run.count; ++k) {
        if (some_masked && run.axis.masked(run.first + k)) continue;
        const double score = reported(strengths[k]);
        moments_.include(score);
        if (stride > 0 && (run.first + k) % stride == 0) sample_.push_back(score);
      }
    });
  }

  [[nodiscard]] Peak confirmed(const Crests::Crest& crest, bool refines) const {
    Task task{};
    task.axis = crest.axis;
    task.first = crest.trial;
    task.curve.baseline = subject_.star.sampling.baseline;
    std::vector<double> frequencies(refines ? FineGrid::kSize - 1 : 1);
    for (int i = 0; i < std::ssize(frequencies); ++i)
      frequencies[i] = FineGrid::frequency(task, {}, i);
    const std::vector<double> strengths = scanner_.strengths_at(frequencies);
    const auto best = std::ranges::max_element(strengths) - strengths.begin();
    return {frequencies[best], strengths[best]};
  }

  const Options& options_;
  const Subject& subject_;
  BoxScanner scanner_;
  Moments<double> moments_{};
  std::vector<double> sample_;
};

template <class T>
void write_spectrum(const Setup& setup, const Subject& subject, Crew& crew, T* row) {
  const BoxScanner scanner(subject.star, subject.rule, gpu_of(setup), crew);
  const auto reported = reporter(subject.rule, scanner);
  scanner.scan<double>(subject.axes, 1, [&](const BoxRun& run, const double* strengths) {
    for (int k = 0; k < run.count; ++k)
      row[run.first + k] =
          static_cast<T>(run.axis.masked(run.first + k) ? kNaN : reported(strengths[k]));
  });
}

}  // namespace

void check_transits(const BLS& method) {
  for (const double duration : method.durations)
    require(duration > 0 && std::isfinite(duration),
            "BLS: a duration must be positive and finite, not ", duration);
  require(std::ssize(method.durations) <= BoxRule::kMostWidths, "BLS: there may be ",
          BoxRule::kMostWidths, " durations, not ", method.durations.size());
  require(method.oversample >= 0 && method.oversample <= 1000,
          "BLS: oversample must be from 1 to 1000, not ", method.oversample);
  require(method.detrend >= 0 && std::isfinite(method.detrend),
          "BLS: detrend is a length of time, not ", method.detrend);
  require(method.qmin == BLS{}.qmin && method.qmax == BLS{}.qmax, "BLS: qmin and qmax need bins");
}

Peaks find_transits(const Setup& setup, const BLS& method, const Curves& curves,
                    const Progress& progress) {
  Peaks result = no_peaks(curves.size(), setup.options().peaks);
  make_room_for_boxes(result);
  const HostCurves host(setup, curves);
  Crew crew(setup.threads(), progress, static_cast<double>(curves.size()));
  crew.for_each(curves.size(), [&](std::int64_t curve) {
    const Subject subject(setup, method, host.get(), curve);
    describe_curve(subject.star.status, subject.star.sampling, result, curve);
    subject.star.status == Status::ok ? TransitSearch(setup, subject, crew).run(result, curve)
                                      : crew.advance(1);
  });
  return result;
}

void transit_spectra(const Setup& setup, const BLS& method, const Curves& curves,
                     std::int64_t trials, const Spectrum& spectrum, const Progress& progress) {
  const HostCurves host(setup, curves);
  Crew crew(setup.threads(), progress, static_cast<double>(curves.size()));
  crew.for_each(curves.size(), [&](std::int64_t curve) {
    const Subject subject(setup, method, host.get(), curve);
    const std::size_t bytes = trials * spectrum.value_bytes();
    std::vector<std::byte> staged(spectrum.on_gpu ? bytes : 0);
    void* row = spectrum.on_gpu ? staged.data() : spectrum.at(curve * trials);
    if (subject.star.status != Status::ok) {
      std::memset(row, Spectrum::kNaNByte, bytes);
    } else if (spectrum.precision == Precision::float32) {
      write_spectrum(setup, subject, crew, static_cast<float*>(row));
    } else {
      write_spectrum(setup, subject, crew, static_cast<double*>(row));
    }
    if (!spectrum.on_gpu) return;
    Call call(setup.caller(), gpu_of(setup), setup.options().execution, 0);
    call.copy(spectrum.at(curve * trials), row, bytes, false);
    call.wait();
  });
}

void describe_boxes(const Setup& setup, const BLS& method, const Curves& curves, Peaks& peaks) {
  make_room_for_boxes(peaks);
  const HostCurves host(setup, curves);
  Crew crew(setup.threads(), {}, 1);
  crew.for_each(curves.size(), [&](std::int64_t curve) {
    if (peaks.status[curve] != Status::ok) return;
    const Star star(host.get(), curve, setup.options());
    for (std::int64_t at = curve * peaks.peaks;
         at < (curve + 1) * peaks.peaks && !std::isnan(peaks.frequency[at]); ++at) {
      // With a period derivative, time runs at the pace that makes the period steady.
      Star steady = star;
      for (double& t : steady.time)
        t -= peaks.period_derivative[at] * peaks.frequency[at] * t * t / 2;
      write_box(
          star,
          BoxScanner(steady, fixed_rule_for(method), kHost, crew).best_at(peaks.frequency[at]),
          peaks, at);
    }
  });
}

}  // namespace epicycle::periods

std::vector<double> epicycle::transit_frequencies(const Curves& curves, const BLS& method,
                                                  const AutoGrid& rule) {
  using namespace periods;
  require(method.bins == 0, "transit_frequencies: with bins, any grid will do");
  const Method whole = method;
  const Setup setup(
      "transit_frequencies", {&whole, 1}, rule,
      near_to(curves,
              {.execution = {{curves.gpu == kHost ? Device::Kind::cpu : Device::Kind::automatic}}}),
      Setup::Purpose::peaks);
  const HostCurves host(setup, curves);
  // The longest baseline and the most points need the finest steps.
  double baseline = 0;
  Star fullest;
  for (std::int64_t curve = 0; curve < curves.size(); ++curve) {
    Star star(host.get(), curve, setup.options());
    baseline = std::max(baseline, star.sampling.baseline);
    if (star.size() > fullest.size()) fullest = std::move(star);
  }
  require(fullest.size() > 0, "transit_frequencies: no curve has enough points");
  const std::vector<Axis> axes = ladder_for(method, rule_for(method, fullest), rule, baseline);
  double trials = 0;
  for (const Axis& axis : axes) trials += static_cast<double>(axis.size);
  require(trials * sizeof(double) < static_cast<double>(host_memory()) / 2,
          "transit_frequencies: ", trials,
          " trials would not fit in memory. Are the times in days?");
  std::vector<double> frequencies;
  for (const Axis& axis : axes) {
    for (std::int64_t trial = 0; trial < axis.size; ++trial)
      frequencies.push_back(axis.frequency(trial));
  }
  return frequencies;
}
