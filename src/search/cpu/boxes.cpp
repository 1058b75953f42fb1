// The box scan, with a box's start in each lane.
#include <array>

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

/// Folds `Trials` trials that have the same number of bins. Its arrays go by bin and then by trial.
template <class T, int Trials>
class BoxFolder {
 public:
  BoxFolder(const BoxRule& rule, const BoxPoints<T>& points, int most_edges)
      : rule_(rule),
        points_(points),
        room_(most_edges * Trials + 2 * kLanes<T>),
        cells_(room_),
        edges_(room_),
        shares_(room_),
        sums_(room_) {
    for (auto* pairs : {cells_.data(), edges_.data()}) std::fill_n(pairs, room_, WordPair<T>{});
    for (T* reals : {shares_.data(), sums_.data()}) std::fill_n(reals, room_, T{});
  }

  void scan(const BoxBins* trials, T* strengths) {
    add_points(trials);
    accumulate(trials->count);
    find_best(*trials, strengths);
  }

  void scan(const BoxBins& bins, const Timeline<T>& timeline, T* strength) {
    timeline.running_sums(bins, edges_.data());
    find_best(bins, strength);
  }

 private:
  /// A few points' bins are found while the last few are added, since the two use different ports.
  [[gnu::noinline]] void add_points(const BoxBins* given) {
    constexpr int kFew = 16;
    using Places = unsigned[Trials][kFew];
    WordPair<T>* __restrict cells = cells_.data();
    const double* time = points_.time;
    const BoxWords<T>* words = points_.words;
    // A copy, which no store can change.
    const auto trials = [&]<int... K>(std::integer_sequence<int, K...>) {
      return std::array{given[K]...};
    }(std::make_integer_sequence<int, Trials>{});
    const auto find = [&](int first, Places& places) {
      EPICYCLE_UNROLL
      for (int k = 0; k < Trials; ++k) {
        _Pragma("GCC unroll 1") for (int i = 0; i < kFew; ++i) {
          places[k][i] = trials[k].of(time[first + i]) * Trials;
        }
      }
      asm volatile("" : : "r"(places) : "memory");  // Loading an index beats extracting it.
    };
    const auto add = [&](int first, const Places& places) {
      EPICYCLE_UNROLL
      for (int i = 0; i < kFew; ++i) {
        const auto pair = bit_cast<WordPair<T>>(words[first + i]);
        EPICYCLE_UNROLL
        for (int k = 0; k < Trials; ++k) (cells + k)[places[k][i]] += pair;
      }
    };
    const int size = points_.size;
    const int whole = size / kFew * kFew;
    Places even;
    Places odd;
    if (whole > 0) find(0, even);
    for (int first = 0; first < whole; first += 2 * kFew) {
      if (first + kFew < whole) find(first + kFew, odd);
      add(first, even);
      if (first + 2 * kFew < whole) find(first + 2 * kFew, even);
      if (first + kFew < whole) add(first + kFew, odd);
    }
    for (int i = whole; i < size; ++i) {
      for (int k = 0; k < Trials; ++k)
        cells[trials[k].of(time[i]) * Trials + k] += bit_cast<WordPair<T>>(words[i]);
    }
  }

  /// From the cells, which it clears, to the running sums at each edge.
  void accumulate(int bins) {
    WordPair<T>* __restrict cells = cells_.data();
    WordPair<T>* __restrict edges = edges_.data();
    WordPair<T> sums[Trials] = {};
    _Pragma("GCC unroll 8") for (int at = 0; at < bins * Trials; at += Trials) {
      for (int k = 0; k < Trials; ++k) {
        edges[at + k] = sums[k];
        sums[k] += cells[at + k];
      }
    }
    std::fill_n(cells, bins * Trials, WordPair<T>{});
  }

  /// Converts the edges, and repeats them far enough for whole vectors of the widest box.
  void unpack(const BoxBins& bins) {
    using Word = typename BoxWords<T>::Word;
    const int turn = bins.count * Trials;
    T* shares = shares_.data();
    T* sums = sums_.data();
    const auto* words = reinterpret_cast<const Word*>(edges_.data());
    const T unit = points_.product_unit;
    for (int at = 0; at < turn; at += kLanes<T>, words += 2 * kLanes<T>) {
      const Vector<Word> low = load(words);
      const Vector<Word> high = load(words + kLanes<T>);
      store(shares + at, converted<Vector<T>>(shuffled<[](int i) { return 2 * i; }>(low, high)) *
                             static_cast<T>(1 / BoxWords<T>::kWhole));
      store(sums + at,
            converted<Vector<T>>(shuffled<[](int i) { return 2 * i + 1; }>(low, high)) * unit);
    }
    // Further on, only lanes that are ignored read it.
    for (int at = turn, end = bins.edges() * Trials; at < end; at += kLanes<T>) {
      store(shares + at, load(shares + at - turn) + 1);
      store(sums + at, load(sums + at - turn));
    }
  }

  void find_best(const BoxBins& bins, T* strengths) {
    unpack(bins);
    const Vector<T> lanes =
        rule_.either_way ? (rule_.likelihood ? best<true, true>(bins) : best<true, false>(bins))
                         : (rule_.likelihood ? best<false, true>(bins) : best<false, false>(bins));
    T most[Trials] = {};
    for (int lane = 0; lane < kLanes<T>; ++lane)
      most[lane % Trials] = larger(most[lane % Trials], lanes[lane]);
    std::copy_n(most, Trials, strengths);
  }

  template <bool EitherWay, bool Likelihood>
  [[nodiscard]] Vector<T> best(const BoxBins& bins) const {
    const T* shares = shares_.data();
    const T* sums = sums_.data();
    const T least = points_.least_share;
    const int* const end =
        std::upper_bound(rule_.widths, rule_.widths + rule_.width_count, bins.widest);
    const int turn = bins.count * Trials;
    Vector<T> best{};
    for (int start = 0; start < turn; start += kLanes<T>) {
      const Vector<T> share = load(shares + start);
      const Vector<T> sum = load(sums + start);
      Vector<T> own{};
      for (const int* width = rule_.widths; width < end; ++width) {
        const int stop = start + *width * Trials;
        own =
            larger(own, periods::box_strength(load(shares + stop) - share, load(sums + stop) - sum,
                                              EitherWay, Likelihood, least));
      }
      best = lane_numbers<T>() < static_cast<T>(turn - start) ? larger(best, own) : best;
    }
    return best;
  }

  const BoxRule& rule_;
  const BoxPoints<T>& points_;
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
  // With few bins, one trial's additions wait for each other. Several trials' do not, while their
  // cells fit in the nearest cache.
  constexpr int kTogether = std::min(4, kLanes<T>);
  constexpr int kMostEdgesTogether = 32768 / (kTogether * sizeof(WordPair<T>));
  const int most_edges = periods::most_edges(rule, run);
  BoxFolder<T, 1> single(rule, points, most_edges);
  BoxFolder<T, kTogether> several(rule, points, std::min(most_edges, kMostEdgesTogether));
  std::vector trials(kTogether, BoxBins(rule, run.axis.frequency(run.first)));
  for (int done = 0; done < run.count;) {
    const auto move = [&](int k) -> const BoxBins& {
      trials[k].move_to(rule, run.axis.frequency(run.first + done + k));
      return trials[k];
    };
    const BoxBins& bins = move(0);
    if (timeline != nullptr && timeline->steps(bins) < points.size) {
      single.scan(bins, *timeline, &strengths[done++]);
      continue;
    }
    bool alike = done + kTogether <= run.count && bins.edges() <= kMostEdgesTogether;
    for (int k = 1; alike && k < kTogether; ++k) alike = move(k).count == bins.count;
    alike ? several.scan(trials.data(), &strengths[done]) : single.scan(&bins, &strengths[done]);
    done += alike ? kTogether : 1;
  }
}

template void exported_scan_boxes(const BoxRule&, const BoxPoints<float>&, const Timeline<float>*,
                                  const periods::BoxRun&, float*);
template void exported_scan_boxes(const BoxRule&, const BoxPoints<double>&, const Timeline<double>*,
                                  const periods::BoxRun&, double*);

}  // namespace epicycle::EPICYCLE_ISA
