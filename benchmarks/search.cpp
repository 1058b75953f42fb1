// The headline jobs through the C++ interface, and a small program to profile.
//
//   epicycle_benchmark DEVICE CURVES FEWEST_POINTS MOST_POINTS [METHOD]
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <map>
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

std::vector<epicycle::Method> methods_named(const std::string& name) {
  using namespace epicycle;
  const std::map<std::string, std::vector<Method>> jobs{
      {"auto", {Auto{}}},
      {"ls", {LombScargle{}}},
      {"ls:nterms=3", {LombScargle{.nterms = 3}}},
      {"aov", {AOV{}}},
      {"ce", {ConditionalEntropy{}}},
      {"bls:bins=50", {BLS{.bins = 50}}},
      {"four", {LombScargle{}, ConditionalEntropy{.bins = 20}, AOV{.bins = 20}, FPW{.bins = 20}}}};
  if (!jobs.contains(name)) throw std::invalid_argument("there is no benchmark of " + name);
  return jobs.at(name);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 5)
    throw std::invalid_argument("give DEVICE CURVES FEWEST_POINTS MOST_POINTS [METHOD]");
  const int count = std::stoi(argv[2]);
  const auto curves = survey(count, std::stod(argv[3]), std::stod(argv[4]));
  epicycle::Options options;
  options.execution.device = epicycle::Device::parse(argv[1]);
  const auto methods = methods_named(argc > 5 ? argv[5] : "ls");
  std::vector<double> seconds(3);
  for (double& elapsed : seconds) {
    const auto started = std::chrono::steady_clock::now();
    epicycle::search(curves, methods, kZtfGrid, options);
    elapsed = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  }
  std::ranges::sort(seconds);
  std::printf("%.2f curves a second (median of 3)\n", count / seconds[1]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
