// Star -> Sample -> seeds -> Contest -> Verdict. The scans for seeds run on the call's device, and
// the fits on the host's threads.
#include "search/choice/choose.hpp"

#include <future>
#include <utility>

#include "search/choice/entrant.hpp"
#include "search/find_peaks.hpp"

namespace epicycle::periods {
namespace {

constexpr std::int64_t kMostBatchPoints = 1 << 20;
/// A GPU scans this many entrants at a time.
constexpr std::int64_t kGpuHeat = 64;
/// One fills the gaps that the other leaves on the GPU.
constexpr int kScouts = 2;
/// Of a star's work, for the progress: each kind of scan takes this share, and the fits the rest.
constexpr double kScanShare = 0.4;
/// In units of the scatter, for the harmonic scans.
constexpr double kTameReach = 4;

using Heat = std::span<const std::unique_ptr<Entrant>>;

/// Scans a heat of entrants as one batch.
void find_harmonic_seeds(const Setup& setup, Heat heat, Crew& crew) {
  const std::size_t count = heat.size();
  const double work = kScanShare * static_cast<double>(count);
  std::vector<Star> tamed(2 * count);
  for (std::size_t k = 0; k < count; ++k) {
    const Entrant& entrant = *heat[k];
    tamed[k] = entrant.sample.tamed(entrant.star, kTameReach);
    tamed[count + k] = entrant.flat.sample.tamed(entrant.flat.star, kTameReach);
  }
  const auto scan = [&](std::size_t stars, int harmonics) {
    double done = 0;
    const Progress progress = [&](double share) {
      crew.advance((share - std::exchange(done, share)) * work / 2);
    };
    auto seeds = harmonic_seeds(setup, std::span(tamed).first(stars), harmonics, progress);
    progress(1);
    return seeds;
  };
  const auto sinusoids = scan(2 * count, 1);
  const auto sharper = scan(count, 3);
  for (std::size_t k = 0; k < count; ++k) {
    Entrant& entrant = *heat[k];
    std::vector<double>& seeds = entrant.seeds.harmonic = sinusoids[k];
    seeds.insert(seeds.end(), sharper[k].begin(), sharper[k].end());
    entrant.flat_seeds = sinusoids[count + k];
  }
}

/// The threads of `scanners` share the box scans.
void find_seeds(const Setup& setup, Heat heat, Crew& crew, Crew& scanners) {
  find_harmonic_seeds(setup, heat, crew);
  scanners.for_each(std::ssize(heat), [&](std::int64_t k) {
    heat[k]->seeds.eclipse = eclipse_seeds(setup, *heat[k], scanners);
    crew.advance(kScanShare);
  });
}

/// Scouts keep a GPU at work on later heats, while the other threads call fit(k) for each entrant
/// that has its seeds. If those threads scanned too, all would soon be waiting behind a long
/// kernel.
void scan_ahead_of(const std::function<void(std::int64_t)>& fit, const Setup& setup, Heat entrants,
                   Crew& crew) {
  constexpr int kThreadsPerScout = 8;  // They sleep through most of a box scan.
  constexpr std::chrono::milliseconds kPatience{50};
  const auto count = std::ssize(entrants);
  std::vector<std::promise<void>> done(ceil_div(count, kGpuHeat));
  std::vector<std::future<void>> seeded(done.size());
  std::ranges::transform(done, seeded.begin(), &std::promise<void>::get_future);
  const auto scout = [&](std::int64_t first_heat) {
    Crew scanners(
        std::min(kThreadsPerScout, setup.threads()), [&](double /*done*/) { crew.checkpoint(); },
        1);
    for (std::int64_t heat = first_heat; heat < std::ssize(done); heat += kScouts) {
      const std::int64_t first = heat * kGpuHeat;
      find_seeds(setup, entrants.subspan(first, std::min(kGpuHeat, count - first)), crew, scanners);
      done[heat].set_value();
    }
  };
  crew.for_each(kScouts + count, [&](std::int64_t item) {
    if (item < kScouts) return scout(item);
    const std::int64_t k = item - kScouts;
    while (seeded[k / kGpuHeat].wait_for(kPatience) != std::future_status::ready) crew.checkpoint();
    fit(k);
  });
}

/// One signal for each star whose status is ok.
std::vector<Verdict> judge_all(const Setup& setup, std::span<const Star> stars,
                               const Progress& progress) {
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < stars.size(); ++i) {
    if (stars[i].status == Status::ok) chosen.push_back(i);
  }
  const auto count = std::ssize(chosen);
  if (count == 0) return std::vector<Verdict>(stars.size());
  const bool scouted = gpu_of(setup) != kHost && count > kGpuHeat;
  Crew crew(setup.threads() + (scouted ? kScouts : 0), progress, static_cast<double>(count));
  std::vector<std::unique_ptr<Entrant>> entrants(count);
  crew.for_each(count, [&](std::int64_t k) {
    entrants[k] = std::make_unique<Entrant>(stars[chosen[k]]);
    crew.checkpoint();
  });

  std::vector<Verdict> verdicts(stars.size());
  const auto fit = [&](std::int64_t k) {
    verdicts[chosen[k]] = judge(setup, *entrants[k], crew);
    crew.advance(1 - 2 * kScanShare);
  };
  if (scouted) {
    scan_ahead_of(fit, setup, entrants, crew);
  } else {
    find_seeds(setup, entrants, crew, crew);
    crew.for_each(count, fit);
  }
  return verdicts;
}

/// By star, then signal. Each is sought with the earlier ones subtracted, and then again with all
/// the others subtracted, since they pull on it. After one that is not significant there are no
/// more.
std::vector<std::vector<Verdict>> find_signals(const Setup& setup, std::span<const Star> stars,
                                               int most, const Progress& progress) {
  std::vector<std::vector<Verdict>> found(stars.size());
  const int rounds = most == 1 ? 1 : 2 * most;
  for (int round = 0; round < rounds; ++round) {
    const auto signal = static_cast<std::size_t>(round % most);
    const bool again = round >= most;
    std::vector<Star> rest(round == 0 ? 0 : stars.size());
    for (std::size_t i = 0; i < rest.size(); ++i) {
      const auto sure =
          static_cast<std::size_t>(std::ranges::count_if(found[i], &Verdict::is_significant));
      rest[i].status = Status::no_peak;
      if (again ? signal >= sure || sure == 1 : signal != sure) continue;
      rest[i] = stars[i];
      for (std::size_t other = 0; other < sure; ++other) {
        for (int k = 0; other != signal && k < rest[i].size(); ++k)
          rest[i].value[k] -= found[i][other].signal[k];
      }
      rest[i].centre();
    }
    std::vector<Verdict> verdicts = judge_all(
        setup, round == 0 ? stars : rest, part_of(progress, 1.0 * round / rounds, 1.0 / rounds));
    for (std::size_t i = 0; i < stars.size(); ++i) {
      if (again && verdicts[i].is_significant()) found[i][signal] = std::move(verdicts[i]);
      if (!again && !verdicts[i].rivals.empty()) found[i].push_back(std::move(verdicts[i]));
    }
  }
  return found;
}

/// The best period, any further signals, and then the best one's rivals.
void write(const Star& star, std::span<const Verdict> signals, Peaks& result, std::int64_t curve) {
  describe_curve(star.status, star.sampling, result, curve);
  if (signals.empty()) {
    if (star.status == Status::ok) result.status[curve] = Status::no_peak;
    return;
  }
  std::vector<Rival> rows = signals[0].rivals;
  for (std::size_t k = 1; k < signals.size(); ++k) {
    rows.insert(rows.begin() + static_cast<std::ptrdiff_t>(k), signals[k].rivals[0])->relation =
        Relation::further;
  }
  for (int rank = 0; rank < result.peaks && rank < std::ssize(rows); ++rank) {
    const Rival& row = rows[rank];
    const std::int64_t at = curve * result.peaks + rank;
    result.frequency[at] = row.frequency;
    result.score[at] = row.odds;
    result.period_derivative[at] = 0;
    result.significance[at] = std::sqrt(2 * std::max(row.odds, 0.0));
    result.amplitude[at] = row.amplitude * star.unit;
    result.period_error[at] = row.frequency_error / (row.frequency * row.frequency);
    result.confidence[at] = row.confidence;
    result.relation[at] = row.relation;
    result.significant[at] = row.is_significant() ? 1 : 0;
  }
}

}  // namespace

Peaks choose_periods(const Setup& setup, const Auto& method, const Curves& curves,
                     const Progress& progress) {
  const HostCurves host(setup, curves);
  Peaks result = no_peaks(curves.size(), setup.options().peaks);
  result.confidence = result.frequency;
  result.relation.resize(result.frequency.size());
  result.significant.resize(result.frequency.size());
  const auto count = static_cast<double>(curves.size());
  for (std::int64_t begin = 0, end = 0; begin < curves.size(); begin = end) {
    while (end < curves.size() &&
           curves.offsets[end] - curves.offsets[begin] + end - begin < kMostBatchPoints)
      ++end;
    std::vector<Star> stars(end - begin);
    Crew(setup.threads(), {}, 1).for_each(end - begin, [&](std::int64_t i) {
      Star& star = stars[i] = Star(host.get(), begin + i, setup.options());
      if (star.status == Status::ok && setup.trials().axis_for(star.sampling, 0).size == 0)
        star.status = Status::no_trials;
    });
    const auto found = find_signals(setup, stars, method.signals,
                                    part_of(progress, static_cast<double>(begin) / count,
                                            static_cast<double>(end - begin) / count));
    for (std::int64_t i = 0; i < end - begin; ++i) write(stars[i], found[i], result, begin + i);
  }
  return result;
}

}  // namespace epicycle::periods
