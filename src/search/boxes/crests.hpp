// The highest trials of a spectrum that goes by in order of frequency.
#pragma once

#include "search/boxes/box.hpp"
#include "search/peaks/rank.hpp"

namespace epicycle::periods {

class Crests {
 public:
  struct Crest {
    double frequency;
    double score;
    Axis axis;
    std::int64_t trial;
  };

  /// No two of those kept lie within `separation`.
  Crests(std::size_t wanted, double separation) : wanted_(wanted), separation_(separation) {}

  template <class T>
  void take(const BoxRun& run, const T* scores) {
    const bool some_masked = run.axis.may_mask(run.first, run.count);
    for (int k = 0; k < run.count; ++k) {
      if (scores[k] > floor_ && !(some_masked && run.axis.masked(run.first + k)))
        keep({run.axis.frequency(run.first + k), scores[k], run.axis, run.first + k});
    }
  }

  /// Best first.
  std::vector<Crest> ranked() && {
    prune();
    return std::move(crests_);
  }

 private:
  void keep(const Crest& crest) {
    if (crest.frequency == 0) return;
    if (!crests_.empty() && std::abs(crest.frequency - crests_.back().frequency) < separation_) {
      if (crest.score > crests_.back().score) crests_.back() = crest;
      return;
    }
    if (crests_.size() == 4 * wanted_) prune();
    crests_.push_back(crest);
  }

  void prune() {
    std::ranges::sort(crests_, outranks<Crest>);
    if (crests_.size() < wanted_) return;
    crests_.resize(wanted_);
    floor_ = crests_.back().score;
  }

  std::size_t wanted_;
  double separation_;
  double floor_ = 0;
  std::vector<Crest> crests_;
};

}  // namespace epicycle::periods
