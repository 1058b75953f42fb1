// Spreading onto a periodic grid in shared memory.
#pragma once

#include "nufft/kernel.hpp"

namespace epicycle::nufft {

/// In integers as wide as T, which then hold sums of magnitude under 2.
template <class T>
inline constexpr T kFixedPointOne = static_cast<T>(std::int64_t{1} << (8 * sizeof(T) - 2));

/// A row of fixed-point sums. Shared memory adds 32-bit integers natively, and integer sums do not
/// depend on the order of their terms, so results repeat exactly.
template <class T, int Size>
struct FixedPointRow;

template <int Size>
struct FixedPointRow<float, Size> {
  alignas(int4) int word[Size];

  __device__ void clear_four(int cell) { reinterpret_cast<int4&>(word[cell]) = {}; }
  __device__ void add(int cell, float value) { atomicAdd(&word[cell], __float2int_rn(value)); }
  __device__ float read(int cell) const { return static_cast<float>(word[cell]); }
};

template <int Size>
struct FixedPointRow<double, Size> {
  alignas(uint4) unsigned low[Size];
  alignas(uint4) unsigned high[Size];

  __device__ void clear_four(int cell) {
    reinterpret_cast<uint4&>(low[cell]) = reinterpret_cast<uint4&>(high[cell]) = {};
  }
  __device__ void add(int cell, double value) {
    const long long term = __double2ll_rn(value);
    const auto low_half = static_cast<unsigned>(term);
    const bool carry = atomicAdd(&low[cell], low_half) > ~low_half;
    atomicAdd(&high[cell], static_cast<unsigned>(term >> 32) + carry);
  }
  __device__ double read(int cell) const {
    return static_cast<double>(static_cast<long long>(std::uint64_t{high[cell]} << 32 | low[cell]));
  }
};

/// A grid of 2^LogCells cells that a block spreads onto. The magnitudes of the strengths must sum
/// to less than 2. Cells read back multiplied by kGain, for the deconvolution to undo.
template <class T, int LogCells, int Taps>
class BlockGrid {
 public:
  static constexpr int kCells = 1 << LogCells;
  static constexpr T kGain = kFixedPointOne<T>;

  /// Only the first `filled` cells are cleared and read. It is a multiple of this many for each
  /// thread.
  static constexpr int kFilledTogether = 2;

  /// Zeroes those cells and the overhang. Every thread calls; synchronise afterwards.
  template <int Threads>
  __device__ __forceinline__ void clear(int filled) {
    const int end = filled < kCells ? filled : kCells + Taps;
#pragma unroll
    for (int first = 0; first < kCells + Taps; first += 4 * Threads) {
      const int cell = first + 4 * static_cast<int>(threadIdx.x);
      if (cell >= end) continue;
      re_.clear_four(cell);
      im_.clear_four(cell);
    }
  }

  __device__ __forceinline__ void spread(const SpreadingKernel<T, Taps>& kernel, Turns position,
                                         Complex<T> phasor, T magnitude) {
    const auto [first, offset] = kernel.place(position, LogCells);
    T taps[Taps];
    kernel.evaluate(offset, taps);
    const Complex<T> strength = scaled(phasor, magnitude * kGain);
    const int cell = static_cast<int>(first % kCells);
#pragma unroll
    for (int i = 0; i < Taps; ++i) {
      re_.add(cell + i, strength.re * taps[i]);
      im_.add(cell + i, strength.im * taps[i]);
    }
  }

  /// Loads the cells in the order that BlockFFT takes.
  template <int Items>
  __device__ __forceinline__ void load(int filled, Complex<T> (&items)[Items]) const {
    constexpr int kThreads = kCells / Items;
    const auto thread = static_cast<int>(threadIdx.x);
#pragma unroll
    for (Complex<T>& item : items) item = {};
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      if (i % kFilledTogether == 0 && i * kThreads >= filled) break;
      items[i] = read(thread + i * kThreads);
    }
    if (filled >= kCells && thread < Taps) items[0] = items[0] + read(kCells + thread);
  }

 private:
  __device__ Complex<T> read(int cell) const { return {re_.read(cell), im_.read(cell)}; }

  // Taps that pass the end land in an overhang, which spares each of them a wrapped address.
  FixedPointRow<T, kCells + Taps> re_;
  FixedPointRow<T, kCells + Taps> im_;
};

}  // namespace epicycle::nufft
