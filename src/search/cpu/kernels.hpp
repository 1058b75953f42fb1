// The entry points of the code that is compiled once per instruction set.
#pragma once

#include "runtime/host.hpp"
#include "search/backend.hpp"

namespace epicycle::periods {

struct CpuKernels {
  int vector_bytes;

  /// Scans one part for the tasks that share it, into their shortlists and moments.
  void (*screen)(const Task* tasks, int part, const Shortlist* shortlists, Moments<double>* moments,
                 Crew& crew);

  Peak (*confirm)(const Task& task, const Bars& bars, const Candidate& candidate);

  Fit (*describe)(const FitRequest& request);

  /// Scans one part for the tasks that share it, into a periodogram.
  void (*store)(const Task* tasks, int part, const Spectrum& spectrum, Crew& crew);
};

}  // namespace epicycle::periods

EPICYCLE_IN_EVERY_ISA(periods::CpuKernels exported_search_kernels())
