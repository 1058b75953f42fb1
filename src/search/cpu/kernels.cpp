#include "search/cpu/kernels.hpp"

#include "search/cpu/direct.hpp"
#include "search/cpu/fold.hpp"
#include "search/cpu/nearby.hpp"
#include "search/cpu/tiled.hpp"
#include "search/cpu/tiled_harmonics.hpp"
#include "search/peaks/confirm.hpp"

namespace epicycle::EPICYCLE_ISA {
namespace {

using namespace periods;

/// Hides a sink's type from the engines, so that each is compiled once.
class AnySink {
 public:
  template <class Take>
  explicit AnySink(const Take& take) : single_(std::cref(take)), double_(std::cref(take)) {}

  void operator()(int member, const Block<float>& block) const { single_(member, block); }
  void operator()(int member, const Block<double>& block) const { double_(member, block); }

 private:
  std::function<void(int, const Block<float>&)> single_;
  std::function<void(int, const Block<double>&)> double_;
};

/// Calls take(member, block) with each block of a part's estimates. So does an engine's scan(), for
/// one block from `first`; it returns where the next begins.
void scan(const Task* tasks, int part, Crew& crew, const AnySink& take) {
  const Task& task = *tasks;
  const auto run = [&](auto&& engine) {
    const int end = task.part_end(part);
    for (int first = part * task.scan.part_trials; first < end; crew.checkpoint())
      first = engine.scan(first, end, take);
  };
  const bool single = task.scan.precision == Precision::float32;
  if (task.scan.engine == Engine::direct) {
    run(DirectEngine(tasks));
  } else if (task.scan.engine == Engine::fold) {
    single ? run(FoldEngine<float>(tasks)) : run(FoldEngine<double>(tasks));
  } else if (task.one_sinusoid()) {
    single ? run(TiledEngine<float>(tasks)) : run(TiledEngine<double>(tasks));
  } else {
    single ? run(TiledHarmonicsEngine<float>(tasks)) : run(TiledHarmonicsEngine<double>(tasks));
  }
}

void screen(const Task* tasks, int part, const Shortlist* shortlists, Moments<double>* moments,
            Crew& crew) {
  scan(tasks, part, crew, AnySink([&](int i, const auto& block) {
         PeakSink(tasks[i], shortlists[i], moments[i]).take(block);
       }));
}

Peak confirm_candidate(const Task& task, const Bars& bars, const Candidate& candidate) {
  if (task.statistic.folds()) return confirm_folded(task, bars, candidate);
  if (NearbyPower::suits(task)) {
    const NearbyPower nearby(task, task.axis.frequency(task.first + candidate.trial));
    return confirm(task, bars, candidate, [&](double frequency) { return nearby.at(frequency); });
  }
  return confirm(task, bars, candidate,
                 [&](double frequency) { return score_at(task, frequency); });
}

Fit describe(const FitRequest& request) {
  Task task = *request.task;
  task.derivative = request.derivative;
  Fit fit{};
  with_harmonics(task, request.frequency, [&](const auto& harmonics) { harmonics.describe(fit); });
  return fit;
}

void store_part(const Task* tasks, int part, const Spectrum& spectrum, Crew& crew) {
  scan(tasks, part, crew, AnySink([&](int i, const auto& block) {
         if (spectrum.precision == Precision::float32) {
           SpectrumSink(tasks[i], static_cast<float*>(spectrum.data) + tasks[i].index).take(block);
         } else {
           SpectrumSink(tasks[i], static_cast<double*>(spectrum.data) + tasks[i].index).take(block);
         }
       }));
}

}  // namespace

CpuKernels exported_search_kernels() {
  return {kVectorBytes, screen, confirm_candidate, describe, store_part};
}

}  // namespace epicycle::EPICYCLE_ISA
