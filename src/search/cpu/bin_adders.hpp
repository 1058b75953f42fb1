// Two ways to add points to their bins, for one vector of trials.
#pragma once

#include "runtime/cpu/simd.hpp"

namespace epicycle::EPICYCLE_ISA {

using Words = Vector<std::uint32_t>;
using SignedWords = Vector<std::int32_t>;

/// Up to this many bins, comparing every point with every edge beats touching only its own bin.
inline constexpr int kMostComparedBins = kVectorBytes == 64 ? 24 : kVectorBytes == 32 ? 12 : 5;

/// Phases are held with their top bit flipped, since only signed comparisons are native everywhere.
inline constexpr std::uint32_t kPhaseBias = 1U << 31;

/// Keeps a running sum of the words below each edge in a register of its own. If there are `steps`,
/// it also moves the phases on by them, which costs less here than in a loop of its own.
template <int Bins>
void add_by_comparing(Words* phases, const Words* steps, const std::uint32_t* words, int count,
                      Words* cells) {
  SignedWords edges[Bins];
  for (int bin = 0; bin < Bins - 1; ++bin) {
    edges[bin] =
        static_cast<std::int32_t>(ceil_div((bin + 1LL) << 32, Bins) - kPhaseBias) + SignedWords{};
  }
  asm("" : "+m"(edges));  // GCC 12 compares with some constants in two instructions.
  Words below[Bins] = {};
  for (int i = 0; i < count; ++i) {
    const auto phase = bit_cast<SignedWords>(phases[i]);
    const Words word = words[i] + Words{};
    if (steps != nullptr) phases[i] += steps[i];
    EPICYCLE_UNROLL
    for (int bin = 0; bin < Bins - 1; ++bin) {
      if constexpr (kVectorBytes == 64) {
        below[bin] = phase < edges[bin] ? below[bin] + word : below[bin];
      } else {
        below[bin] += bit_cast<Words>(phase < edges[bin]) & word;
      }
    }
    below[Bins - 1] += word;
  }
  EPICYCLE_UNROLL
  for (int bin = 0; bin < Bins; ++bin)
    cells[bin] += bin == 0 ? below[0] : below[bin] - below[bin - 1];
}

using Comparer = void (*)(Words*, const Words*, const std::uint32_t*, int, Words*);

/// Null if there are too many bins.
template <int Most = kMostComparedBins>
Comparer comparer_for(int bins) {
  if constexpr (Most < 2) {
    return nullptr;
  } else {
    return bins == Most ? add_by_comparing<Most> : comparer_for<Most - 1>(bins);
  }
}

/// floor(phase · bins / 2^32), in halves that cannot overflow.
EPICYCLE_INLINE Words bin_of(const Words& biased, std::uint32_t bins) {
  const Words phase = biased ^ kPhaseBias;
  return ((phase >> 16) * bins + ((phase & 0xffff) * bins >> 16)) >> 16;
}

/// Adds each point to one cell for each of its `Width` trials.
template <int Width, class T>
void add_by_scattering(const std::uint32_t* __restrict places, const T* __restrict addends,
                       int count, T* __restrict cells) {
  for (int i = 0; i < count; ++i, places += Width) {
    const T addend = addends[i];
    EPICYCLE_UNROLL
    for (int trial = 0; trial < Width; ++trial) cells[places[trial]] += addend;
  }
}

}  // namespace epicycle::EPICYCLE_ISA
