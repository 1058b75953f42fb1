// One star's boxes: at many trials on any device, or at one in full.
#pragma once

#include "search/boxes/box.hpp"
#include "search/stars/star.hpp"

namespace epicycle::periods {

struct Box {
  double strength = 0;  ///< See box_strength().
  double depth = kNaN;  ///< In the star's units, and negative for a bump.
  double depth_error = kNaN;
  double middle = kNaN;  ///< In turns from the first point.
  double width = kNaN;   ///< In turns.
};

/// Trials from `low` to `high`, on which a box's edges drift from the first point to the last by at
/// most `drift` times the narrowest. The step is even between each rung and the next. It ends short
/// of `high` at the rung that would pass `most_trials`.
std::vector<Axis> box_ladder(const BoxRule& rule, double low, double high, double baseline,
                             double drift, double most_trials);

class BoxScanner {
 public:
  BoxScanner(const Star& star, const BoxRule& rule, int gpu, Crew& crew);

  [[nodiscard]] int size() const { return static_cast<int>(time_.size()); }

  /// Σ (value / error)² about the bands' means. Times a strength, that is a drop in χ².
  [[nodiscard]] double chi2() const { return chi2_; }

  /// Whether float32 can tell the lightest box from an empty one.
  [[nodiscard]] bool suits_float() const;

  /// Calls take(run, strengths) for each run of the axes in turn. All of it counts as `work`.
  template <class T>
  void scan(std::span<const Axis> axes, double work,
            const std::function<void(const BoxRun&, const T*)>& take) const;

  /// In float64, on this thread.
  [[nodiscard]] std::vector<double> strengths_at(std::span<const double> frequencies) const;
  [[nodiscard]] Box best_at(double frequency) const;

 private:
  template <class T>
  [[nodiscard]] BoxPoints<T> points() const;

  BoxRule rule_;
  int gpu_;
  Crew& crew_;
  std::vector<double> time_;
  std::tuple<std::vector<BoxWords<float>>, std::vector<BoxWords<double>>> words_;
  double product_sizes_ = 0;
  double least_weight_ = 1;
  double deviation_ = 0;  ///< Of the values.
  double chi2_ = 0;
};

}  // namespace epicycle::periods
