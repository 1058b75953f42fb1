#pragma once

#include "search/cuda/launch.cuh"
#include "search/harmonics/models.hpp"

namespace epicycle::periods::gpu {

/// A block's tables of sums, `Trials` for each thread, and its threads' working memory. They are
/// too large for shared memory, but a thread reads only what it wrote, so they need no barrier.
template <class T, int Trials>
class HarmonicMemory {
 public:
  static std::size_t bytes_for(const Task& task) {
    return kScanThreads *
           (std::size_t{Trials} * SeriesPlan(task).table_size() * sizeof(Complex<T>) +
            model_cells(task.statistic) * sizeof(T));
  }

  __device__ HarmonicMemory(const Task& task, std::byte* memory)
      : tables_(reinterpret_cast<Complex<T>*>(memory)), size_(SeriesPlan(task).table_size()) {}

  __device__ Column<Complex<T>, Trials * kScanThreads> table(int trial) const {
    return {tables_ + trial * kScanThreads + threadIdx.x};
  }

  __device__ Column<T, kScanThreads> workspace() const {
    return {reinterpret_cast<T*>(tables_ + size_ * Trials * kScanThreads) + threadIdx.x};
  }

 private:
  Complex<T>* tables_;
  int size_;
};

}  // namespace epicycle::periods::gpu
