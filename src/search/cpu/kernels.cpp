#include "search/cpu/kernels.hpp"

#include "search/cpu/direct.hpp"
#include "search/cpu/fold.hpp"
#include "search/cpu/tiled.hpp"
#include "search/peaks/confirm.hpp"

namespace epicycle::EPICYCLE_ISA {
namespace {

using namespace periods;

/// Calls take(block) with each block of a part's estimates.
template <class Take>
void scan(const Task* tasks, int part, Crew& crew, const Take& take) {
  const Task& task = *tasks;
  const auto run = [&](auto&& engine) {
    const int end = task.part_end(part);
    for (int first = part * task.scan.part_trials; first < end;) {
      const auto block = engine.scan(first, end);
      take(block);
      first = block.next();
      crew.checkpoint();
    }
  };
  const bool single = task.scan.precision == Precision::float32;
  const int members = task.scan.members;
  if (task.scan.engine == Engine::direct) {
    run(DirectEngine(task));
  } else if (task.scan.engine == Engine::fold) {
    single ? run(FoldEngine<float>(tasks, members)) : run(FoldEngine<double>(tasks, members));
  } else {
    single ? run(TiledEngine<float>(task)) : run(TiledEngine<double>(task));
  }
}

void screen(const Task* tasks, int part, const Shortlist* shortlists, Moments<double>* moments,
            Crew& crew) {
  scan(tasks, part, crew, [&](const auto& block) {
    for (int i = 0; i < tasks->scan.members; ++i) {
      PeakSink(tasks[i], shortlists[i], moments[i]).take(block.of_member(i));
    }
  });
}

Peak confirm_candidate(const Task& task, const Bars& bars, const Candidate& candidate) {
  if (task.statistic.folds()) return confirm_folded(task, bars, candidate);
  return confirm(task, bars, candidate,
                 [&](double frequency) { return score_at(task, frequency); });
}

void store_part(const Task& task, int part, const Spectrum& spectrum, Crew& crew) {
  scan(&task, part, crew, [&](const auto& block) {
    if (spectrum.precision == Precision::float32) {
      SpectrumSink(task, static_cast<float*>(spectrum.data) + task.index).take(block);
    } else {
      SpectrumSink(task, static_cast<double*>(spectrum.data) + task.index).take(block);
    }
  });
}

}  // namespace

CpuKernels exported_search_kernels() {
  return {kVectorBytes, screen, confirm_candidate, store_part};
}

}  // namespace epicycle::EPICYCLE_ISA
