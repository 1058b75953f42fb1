// The C++ interface, and a pass through every engine that is short enough for the sanitizers. The
// Python suite tests the same library against Astropy and in more depth.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "epicycle/epicycle.hpp"
#include "support.hpp"

namespace epicycle::testing {
namespace {

constexpr double kFrequency = 3.21;
constexpr Grid kGrid{0, 1 / 300.0, 9001};

CurveBuffer stars(std::initializer_list<int> lengths) {
  CurveBuffer curves;
  for (const int length : lengths) {
    const auto time = uniform(length, 58000, 58100, length);
    const auto error = uniform(length, 0.1, 0.3, length + 1);
    auto value = uniform(length, -0.1, 0.1, length + 2);
    std::vector<std::int32_t> band(length);
    for (int i = 0; i < length; ++i) {
      band[i] = length > 100 ? i % 2 : 0;
      value[i] += band[i] + static_cast<double>(exact_phasor(kFrequency * time[i]).imag());
    }
    curves.add(time, value, error, band);
  }
  return curves;
}

class Search : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    options_.execution = {Device::parse(GetParam()), 3, {}};
    if (GetParam() == std::string("cuda") && system_info().gpus.empty()) GTEST_SKIP() << "no GPU";
  }

  Options options_;
};

TEST_P(Search, FindsThePeriodAndNoTrialBeatsIt) {
  const CurveBuffer curves = stars({2, 4, 7, 40, 300});
  for (const Engine engine : {Engine::direct, Engine::nufft, Engine::winding}) {
    options_.engine = engine;
    const Peaks found = search(curves, LombScargle{}, kGrid, options_);
    const auto power = periodogram(curves, LombScargle{}, kGrid, options_);
    EXPECT_EQ(found.status[0], Status::too_few_points);
    EXPECT_TRUE(std::isnan(found.period(0)));
    for (std::int64_t i = 1; i < found.curves; ++i) {
      const auto row = std::span(power).subspan(i * kGrid.size, kGrid.size);
      EXPECT_GE(found.score[i * found.peaks], std::ranges::max(row) - 1e-9);
    }
    EXPECT_NEAR(found.period(3), 1 / kFrequency, 1e-4);
    EXPECT_NEAR(found.period(4), 1 / kFrequency, 1e-4);
  }
}

TEST_P(Search, AutoChoosesThePeriod) {
  const Peaks found = search(stars({2, 7, 60, 300}), Auto{.signals = 2}, kGrid, options_);
  EXPECT_EQ(found.status[0], Status::too_few_points);
  for (const int curve : {2, 3}) {
    EXPECT_NEAR(found.period(curve), 1 / kFrequency, 1e-4);
    EXPECT_TRUE(found.significant[curve * found.peaks]);
  }
}

TEST_P(Search, BoxesFindATransit) {
  const auto time = uniform(1000, 0, 30, 1);
  auto flux = uniform(1000, 0.999, 1.001, 2);
  for (std::size_t i = 0; i < time.size(); ++i) flux[i] -= std::fmod(time[i], 2.3) < 0.1 ? 0.01 : 0;
  CurveBuffer curves;
  curves.add(time, flux);
  for (const BLS& method : {BLS{}, BLS{.durations = {0.1}, .detrend = 2}, BLS{.bins = 50}}) {
    const Peaks found = search(curves, method, Grid{0.2, 2e-4, 2000}, options_);
    EXPECT_NEAR(found.period(0), 2.3, 0.1 / 13);  // One duration over all the cycles.
    EXPECT_NEAR(found.depth[0], 0.01, 2.5e-3);
  }
}

TEST_P(Search, FindsTransitsOfADenseStarThatWanders) {
  constexpr int kPoints = 4000;
  std::vector<double> time(kPoints);
  std::vector<double> flux = uniform(kPoints, 0.999, 1.001, 1);
  for (int i = 0; i < kPoints; ++i) {
    time[i] = i / 300.0;
    flux[i] +=
        0.004 * std::sin(time[i] * time[i] / 20) - (std::fmod(time[i], 2.3) > 2.2 ? 0.01 : 0);
  }
  CurveBuffer curves;
  curves.add(time, flux);
  for (const Method& method : {Method{Auto{}}, Method{BLS{.detrend = 0.7}}})
    EXPECT_NEAR(search(curves, method, AutoGrid{.min_period = 1}, options_).period(0), 2.3, 0.01);
}

TEST_P(Search, EnginesAndPrecisionsAgree) {
  const CurveBuffer curves = stars({5, 200});
  options_.masks = {{1.0, 2.0}};
  options_.engine = Engine::direct;
  const auto expected = periodogram(curves, LombScargle{}, kGrid, options_);
  options_.engine = Engine::nufft;
  const auto tiled = periodogram(curves, LombScargle{}, kGrid, options_);
  std::vector<float> single(expected.size());
  periodogram(curves, LombScargle{}, kGrid, options_, {std::span(single)});
  for (std::size_t i = 0; i < expected.size(); ++i) {
    ASSERT_EQ(std::isnan(tiled[i]), std::isnan(expected[i])) << i;
    if (std::isnan(expected[i])) continue;
    ASSERT_NEAR(tiled[i], expected[i], 1e-9) << i;
    ASSERT_NEAR(single[i], expected[i], 1e-4) << i;
  }
}

TEST_P(Search, AShortlistThatOverflowsIsScannedAgain) {
  const Peaks found = search(stars({4}), LombScargle{}, Grid{0.01, 1 / 300.0, 300'000}, options_);
  EXPECT_NEAR(found.score[0], 1, 1e-10);
}

TEST_P(Search, LongCurvesHaveTheScoresOfDirectSums) {
  const CurveBuffer curves = stars({17'000, 33'000, 132'000});
  const std::vector<double> list{kFrequency};
  for (const LombScargle& method : {LombScargle{}, LombScargle{2}}) {
    const Grid grid{kFrequency - 0.01, 1 / 300.0, 7};
    const auto tiled = periodogram(curves, method, grid, options_);
    const auto direct = periodogram(curves, method, list, {.execution = {{Device::Kind::cpu}}});
    const Peaks found = search(curves, method, grid, options_);
    for (const int curve : {0, 1, 2}) {
      EXPECT_NEAR(tiled[curve * grid.size + 3], direct[curve], 2e-9);
      EXPECT_NEAR(found.amplitude[curve * found.peaks], 1, 0.01);
    }
  }
  // At a frequency of 0 the scan is in doubt, and the trial is evaluated afresh.
  const auto from_zero = periodogram(curves, LombScargle{}, Grid{0, 1 / 300.0, 7}, options_);
  for (const int trial : {7, 14}) EXPECT_NEAR(from_zero[trial], 0, 1e-9);
}

TEST_P(Search, TakesAListOrAnAutomaticGrid) {
  const CurveBuffer curves = stars({60});
  const std::vector<double> list{5.0, kFrequency, 0.4};
  options_.period_derivatives = {0, 1e-7};
  EXPECT_NEAR(search(curves, LombScargle{}, list, options_).frequency[0], kFrequency, 1e-3);
  EXPECT_NEAR(search(curves, LombScargle{}, AutoGrid{}, options_).frequency[0], kFrequency, 1e-3);
}

TEST_P(Search, EveryMethodFindsThePeriod) {
  const Method methods[] = {LombScargle{3},
                            LombScargle{.bands = BandModel::independent},
                            FlexibleMultiband{},
                            MultiHarmonic{2},
                            AOV{},
                            ConditionalEntropy{},
                            FPW{},
                            PDM{},
                            AOV{256, 20},
                            ConditionalEntropy{10, 6, 2, 2},
                            MatchedFilter{},
                            Viterbi{8, 8}};
  const CurveBuffer curves = stars({5, 600});
  for (const Engine engine : {Engine::direct, Engine::nufft}) {
    options_.engine = engine;
    for (const Peaks& found : Plan(methods, Grid{2.9, 1 / 500.0, 300}, options_).search(curves)) {
      EXPECT_NEAR(found.frequency[found.peaks], kFrequency, 3e-3);
    }
  }
}

TEST_P(Search, NearlySingularHarmonicsStayWithinZeroAndOne) {
  options_.engine = Engine::nufft;
  for (const double power : periodogram(stars({60}), LombScargle{4}, Grid{0, 1e-3, 40}, options_)) {
    EXPECT_TRUE(power >= 0 && power <= 1) << power;
  }
}

TEST_P(Search, DescribesTheSignal) {
  const CurveBuffer curves = stars({80, 80});
  const Peaks found = search(curves, LombScargle{}, kGrid, options_);
  EXPECT_NEAR(found.amplitude[0], 1, 0.05);
  EXPECT_EQ(found.frequency[0], found.frequency[found.peaks]);
  EXPECT_EQ(false_alarm_probability(curves, found.score, {}, kGrid, options_), found.false_alarm);
  const std::vector<double> frequencies(2, kFrequency);
  const FourierFit fit = fourier_fit(curves, frequencies, {}, {}, options_).front();
  EXPECT_EQ(fit.order, 1);
  EXPECT_NEAR(std::hypot(fit.cosine[0], fit.sine[0]), 1, 0.05);
  EXPECT_NEAR(
      search_like_scope(curves, {.max_frequency = 3.5}, options_.execution).chosen.frequency[0],
      kFrequency, 3e-3);
}

TEST_P(Search, RefusesWrongArguments) {
  const std::vector<double> three(3);
  const std::vector<std::int64_t> offsets{0, 4};
  const Curves overrun{offsets, three, three, {}, {}};
  std::vector<double> out(5);
  EXPECT_THROW(search(overrun, LombScargle{}, kGrid, options_), std::invalid_argument);
  EXPECT_THROW(search(stars({9}), LombScargle{}, Grid{0, 1, kMostTrials + 1}, options_),
               std::invalid_argument);
  EXPECT_THROW(periodogram(stars({9}), LombScargle{}, Grid{0, 1, kMostTrials}, options_),
               std::invalid_argument);
  EXPECT_THROW(periodogram(stars({9}), LombScargle{}, kGrid, options_, {std::span(out)}),
               std::invalid_argument);
  EXPECT_THROW(stars({9}).add(three, three), std::invalid_argument);
}

INSTANTIATE_TEST_SUITE_P(On, Search, ::testing::Values("cpu", "cuda"),
                         [](const auto& instance) { return std::string(instance.param); });

}  // namespace
}  // namespace epicycle::testing
