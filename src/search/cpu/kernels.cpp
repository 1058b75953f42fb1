#include "search/cpu/kernels.hpp"

#include "search/cpu/direct.hpp"
#include "search/cpu/tiled.hpp"
#include "search/peaks/confirm.hpp"

namespace epicycle::EPICYCLE_ISA {
namespace {

using namespace periods;

template <class Engine, class Sink>
void scan_with(const Task& task, int part, Sink& sink, Crew& crew) {
  Engine engine(task);
  const int end = task.part_end(part);
  for (int first = part * task.scan.part_trials; first < end;) {
    const auto block = engine.scan(first, end);
    sink.take(block);
    first = block.next();
    crew.checkpoint();
  }
}

template <class Sink>
void scan(const Task& task, int part, Sink& sink, Crew& crew) {
  if (task.scan.engine == Engine::direct) {
    scan_with<DirectEngine>(task, part, sink, crew);
  } else if (task.scan.precision == Precision::float32) {
    scan_with<TiledEngine<float>>(task, part, sink, crew);
  } else {
    scan_with<TiledEngine<double>>(task, part, sink, crew);
  }
}

Moments<double> screen(const Task& task, int part, const Shortlist& shortlist, Crew& crew) {
  PeakSink sink(task, shortlist);
  scan(task, part, sink, crew);
  return sink.moments();
}

Peak confirm_candidate(const Task& task, const Outcome& outcome, const Candidate& candidate) {
  return confirm(task, outcome, candidate,
                 [&](double frequency) { return score_at(task, frequency); });
}

void store_part(const Task& task, int part, const Spectrum& spectrum, Crew& crew) {
  if (spectrum.precision == Precision::float32) {
    const SpectrumSink sink(task, static_cast<float*>(spectrum.data) + task.index);
    scan(task, part, sink, crew);
  } else {
    const SpectrumSink sink(task, static_cast<double*>(spectrum.data) + task.index);
    scan(task, part, sink, crew);
  }
}

}  // namespace

CpuKernels exported_search_kernels() {
  return {kVectorBytes, screen, confirm_candidate, store_part};
}

}  // namespace epicycle::EPICYCLE_ISA
