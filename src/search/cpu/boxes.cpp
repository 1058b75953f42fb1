// The box scan, a trial at a time, with a box's start in each lane.
#include "runtime/cpu/scratch.hpp"
#include "runtime/cpu/shuffles.hpp"
#include "search/boxes/timeline.hpp"

namespace epicycle::EPICYCLE_ISA {
namespace {

using periods::BoxBins;
using periods::BoxPoints;
using periods::BoxRule;
using periods::BoxWords;
using periods::Timeline;
using periods::WordPair;

template <class T>
class BoxFolder {
 public:
  BoxFolder(const BoxPoints<T>& points, const Timeline<T>* timeline, int most_edges)
      : points_(points),
        timeline_(timeline),
        room_(most_edges + 2 * kLanes<T>),
        cells_(room_),
        edges_(room_),
        shares_(room_),
        sums_(room_) {
    for (auto* pairs : {cells_.data(), edges_.data()}) std::fill_n(pairs, room_, WordPair<T>{});
  }

  /// Leaves the running sums at each edge, far enough for whole vectors of the widest box.
  void fold(const BoxBins bins) {
    WordPair<T>* edges = edges_.data();
    if (timeline_ != nullptr && timeline_->steps(bins) < points_.size) {
      timeline_->running_sums(bins, edges);
    } else {
      running_sums(bins, edges);
    }
    using Word = typename BoxWords<T>::Word;
    for (int bin = 0; bin < bins.count; bin += kLanes<T>) {
      const auto* words = reinterpret_cast<const Word*>(edges + bin);
      const Vector<Word> low = load(words);
      const Vector<Word> high = load(words + kLanes<T>);
      store(&shares_[bin], converted<Vector<T>>(shuffled<[](int i) { return 2 * i; }>(low, high)) *
                               static_cast<T>(1 / BoxWords<T>::kWhole));
      store(&sums_[bin],
            converted<Vector<T>>(shuffled<[](int i) { return 2 * i + 1; }>(low, high)) *
                points_.product_unit);
    }
    for (int edge = bins.count; edge < bins.edges() + kLanes<T>; ++edge) {
      shares_[edge] = shares_[edge - bins.count] + 1;
      sums_[edge] = sums_[edge - bins.count];
    }
  }

  template <bool EitherWay, bool Likelihood>
  [[nodiscard]] T best(const BoxRule& rule, const BoxBins& bins) const {
    const T* shares = shares_.data();
    const T* sums = sums_.data();
    const T least = points_.least_share;
    const int* const end =
        std::upper_bound(rule.widths, rule.widths + rule.width_count, bins.widest);
    Vector<T> best{};
    for (int start = 0; start < bins.count; start += kLanes<T>) {
      const Vector<T> share = load(shares + start);
      const Vector<T> sum = load(sums + start);
      Vector<T> own{};
      for (const int* width = rule.widths; width < end; ++width) {
        own = larger(own, periods::box_strength(load(shares + start + *width) - share,
                                                load(sums + start + *width) - sum, EitherWay,
                                                Likelihood, least));
      }
      best = larger(best, own);
    }
    T most = 0;
    for (int lane = 0; lane < kLanes<T>; ++lane) most = larger(most, best[lane]);
    return most;
  }

 private:
  void running_sums(const BoxBins bins, WordPair<T>* __restrict edges) {
    WordPair<T>* __restrict cells = cells_.data();
    add_points(bins, cells);
    WordPair<T> sum{};
    _Pragma("GCC unroll 8") for (int bin = 0; bin < bins.count; ++bin) {
      edges[bin] = sum;
      sum += cells[bin];
    }
    std::fill_n(cells, bins.count, WordPair<T>{});
  }

  /// A few points' bins are found while the last few are added, since the two use different ports.
  void add_points(const BoxBins bins, WordPair<T>* __restrict cells) const {
    constexpr int kFew = 16;
    const double* time = points_.time;
    const BoxWords<T>* words = points_.words;
    const int whole = points_.size / (2 * kFew) * (2 * kFew);
    unsigned even[kFew];
    unsigned odd[kFew];
    const auto find = [&](int first, unsigned* places) {
      _Pragma("GCC unroll 1") for (int i = 0; i < kFew; ++i) places[i] = bins.of(time[first + i]);
      asm volatile("" : : "r"(places) : "memory");  // Loading an index beats extracting it.
    };
    const auto add = [&](int first, const unsigned* places) {
      EPICYCLE_UNROLL
      for (int i = 0; i < kFew; ++i) cells[places[i]] += bit_cast<WordPair<T>>(words[first + i]);
    };
    if (whole > 0) find(0, even);
    for (int first = 0; first < whole; first += 2 * kFew) {
      find(first + kFew, odd);
      add(first, even);
      if (first + 2 * kFew < whole) find(first + 2 * kFew, even);
      add(first + kFew, odd);
    }
    for (int i = whole; i < points_.size; ++i)
      cells[bins.of(time[i])] += bit_cast<WordPair<T>>(words[i]);
  }

  const BoxPoints<T>& points_;
  const Timeline<T>* timeline_;
  int room_;
  Scratch<WordPair<T>> cells_;
  Scratch<WordPair<T>> edges_;
  Scratch<T> shares_;
  Scratch<T> sums_;
};

}  // namespace

template <class T>
void exported_scan_boxes(const BoxRule& rule, const BoxPoints<T>& points,
                         const Timeline<T>* timeline, const periods::BoxRun& run, T* strengths) {
  using Folder = BoxFolder<T>;
  const auto best = rule.either_way ? (rule.likelihood ? &Folder::template best<true, true>
                                                       : &Folder::template best<true, false>)
                                    : (rule.likelihood ? &Folder::template best<false, true>
                                                       : &Folder::template best<false, false>);
  Folder folder(points, timeline, periods::most_edges(rule, run));
  BoxBins bins(rule, run.axis.frequency(run.first));
  for (int k = 0; k < run.count; ++k) {
    bins.move_to(rule, run.axis.frequency(run.first + k));
    folder.fold(bins);
    strengths[k] = (folder.*best)(rule, bins);
  }
}

template void exported_scan_boxes(const BoxRule&, const BoxPoints<float>&, const Timeline<float>*,
                                  const periods::BoxRun&, float*);
template void exported_scan_boxes(const BoxRule&, const BoxPoints<double>&, const Timeline<double>*,
                                  const periods::BoxRun&, double*);

}  // namespace epicycle::EPICYCLE_ISA
