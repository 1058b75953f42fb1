// The headline job through the C++ interface, and a small program to profile.
//
//   epicycle_benchmark DEVICE CURVES FEWEST_POINTS MOST_POINTS [THREADS]
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <random>
#include <string>

#include "epicycle/epicycle.hpp"

namespace {

constexpr epicycle::Grid kZtfGrid{0.001, 1 / 6000.0, 1'727'994};

/// The distribution of epicycle.simulate.survey.
epicycle::CurveBuffer survey(int count, double fewest, double most) {
  std::mt19937_64 random(1);
  const auto uniform = [&](double low, double high) {
    return std::uniform_real_distribution<>(low, high)(random);
  };
  epicycle::CurveBuffer curves;
  for (int star = 0; star < count; ++star) {
    const auto points =
        static_cast<std::size_t>(std::lround(fewest * std::pow(most / fewest, uniform(0, 1))));
    const double season = uniform(0, 365);
    const double frequency = std::pow(10, uniform(-1.5, 1.5));
    const double amplitude = uniform(0.03, 0.4) * (star % 2);
    std::vector<double> time;
    std::vector<double> value;
    std::vector<double> error;
    while (time.size() < points) {
      const double night = std::floor(uniform(0, 2000));
      if (std::fmod(night + season, 365.25) < 250) time.push_back(night + uniform(0.1, 0.4));
    }
    std::ranges::sort(time);
    for (const double t : time) {
      const double phase = 2 * std::numbers::pi * frequency * t;
      error.push_back(0.01 * std::pow(10, uniform(0, 1)));
      value.push_back(amplitude * (std::sin(phase) + 0.4 * std::sin(2 * phase + 1)) +
                      std::normal_distribution<>(17, error.back())(random));
    }
    curves.add(time, value, error);
  }
  return curves;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 5)
    throw std::invalid_argument("give DEVICE CURVES FEWEST_POINTS MOST_POINTS [THREADS]");
  const int count = std::stoi(argv[2]);
  const auto curves = survey(count, std::stod(argv[3]), std::stod(argv[4]));
  epicycle::Options options;
  options.execution.device = epicycle::Device::parse(argv[1]);
  options.execution.threads = argc > 5 ? std::stoi(argv[5]) : 0;
  std::vector<double> seconds(5);
  for (double& elapsed : seconds) {
    const auto started = std::chrono::steady_clock::now();
    epicycle::search(curves, epicycle::LombScargle{}, kZtfGrid, options);
    elapsed = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  }
  std::ranges::sort(seconds);
  std::printf("%.1f curves a second (median of 5)\n", count / seconds[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
