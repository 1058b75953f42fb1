// Finds the period of one simulated star.
#include <cmath>
#include <cstdio>
#include <epicycle/epicycle.hpp>
#include <numbers>
#include <random>

int main() {
  constexpr double kPeriod = 0.5678;
  std::mt19937 random(1);
  std::uniform_real_distribution<> night(60000, 61000);
  std::normal_distribution<> noise(0, 0.05);
  std::vector<double> time(100);
  std::vector<double> magnitude;
  for (double& t : time) {
    t = night(random);
    magnitude.push_back(17 + 0.3 * std::sin(2 * std::numbers::pi * t / kPeriod) + noise(random));
  }

  epicycle::CurveBuffer curves;
  curves.add(time, magnitude);
  const epicycle::Peaks found = epicycle::search(curves, epicycle::LombScargle{});
  std::printf("period %.6f d, power %.3f\n", found.period(0), found.score[0]);
}
