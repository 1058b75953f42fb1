#include "search/cuda/intake.cuh"

#include <algorithm>
#include <vector>

#include "search/cuda/launch.cuh"

namespace epicycle::periods::gpu {
namespace {

/// One GPU thread would take longer over a longer curve than a round trip through the host does.
constexpr std::int64_t kMostPointsInPlace = 1 << 14;
static_assert(kMostPointsInPlace <= Stretches::kPoints);

/// The host's threads prepare while the GPU scans other chunks, so this costs the GPU nothing.
PreparedCurves from_host(const Curves& curves, std::int64_t begin, std::int64_t end,
                         const Recipe& recipe, Workspace& space, Crew& crew) {
  Arena arena(space.curves.reserve<std::byte>(prepared_bytes(curves, begin, end, recipe)));
  PreparedCurves prepared = prepare_on_host(curves, begin, end, recipe, arena, crew);
  space.curves.upload(arena.used(), space.stream);
  for (Curve& curve : prepared.treated)
    curve.relocate([&](auto* pointer) { return space.curves.on_device(pointer); });
  return prepared;
}

PreparedCurves through_host(const Curves& curves, std::int64_t begin, std::int64_t end,
                            const Recipe& recipe, Workspace& space, Crew& crew) {
  const std::int64_t first = curves.offsets[begin];
  const auto fetch = [&]<class T>(std::span<const T> column) {
    std::vector<T> copy(column.empty() ? 0 : curves.offsets[end] - first);
    if (!copy.empty())
      space.stream.copy(copy.data(), column.data() + first, copy.size() * sizeof(T));
    space.stream.finish();
    return copy;
  };
  std::vector<std::int64_t> offsets;
  for (std::int64_t i = begin; i <= end; ++i) offsets.push_back(curves.offsets[i] - first);
  return from_host(
      {offsets, fetch(curves.time), fetch(curves.value), fetch(curves.error), fetch(curves.band)},
      0, end - begin, recipe, space, crew);
}

PreparedCurves in_place(const Curves& curves, std::int64_t begin, std::int64_t end, Recipe recipe,
                        Workspace& space) {
  const std::int64_t count = end - begin;
  const std::int64_t treated_count = count * recipe.treatment_count;
  std::size_t scratch_bytes = 0;
  for (std::int64_t i = begin; i < end; ++i)
    scratch_bytes += Recipe::scratch_for(RawCurve::of(curves, i).size);
  Arena arena(space.curves.device.reserve(prepared_bytes(curves, begin, end, recipe)));
  Arena scratch(space.scratch.reserve(scratch_bytes));

  Preparation* preparations = nullptr;
  Treatment* treatments = nullptr;
  const std::size_t sent = carve(space.tasks, [&](Arena& block) {
    preparations = block.take<Preparation>(count);
    treatments = block.take<Treatment>(recipe.treatment_count);
  });
  for (std::int64_t i = 0; i < count; ++i) {
    const RawCurve raw = RawCurve::of(curves, begin + i);
    preparations[i] = {raw, arena.take<std::byte>(recipe.bytes_for(raw)),
                       scratch.take<std::byte>(Recipe::scratch_for(raw.size))};
  }
  std::copy_n(recipe.treatments, recipe.treatment_count, treatments);
  recipe.treatments = space.tasks.on_device(treatments);

  Sampling* samplings = nullptr;
  Curve* treated = nullptr;
  const std::size_t returned = carve(space.results, [&](Arena& block) {
    samplings = block.take<Sampling>(count);
    treated = block.take<Curve>(treated_count);
  });
  space.tasks.upload(sent, space.stream);
  prepare_curves(space.tasks.on_device(preparations), static_cast<int>(count), recipe,
                 space.results.on_device(samplings), space.results.on_device(treated),
                 space.stream);
  space.results.download(returned, space.stream);
  space.stream.finish();
  return {{samplings, samplings + count}, {treated, treated + treated_count}};
}

}  // namespace

PreparedCurves take_in(const Curves& curves, std::int64_t begin, std::int64_t end,
                       const Recipe& recipe, Workspace& space, Crew& crew) {
  if (curves.gpu == kHost) return from_host(curves, begin, end, recipe, space, crew);
  for (std::int64_t i = begin; i < end; ++i) {
    if (RawCurve::of(curves, i).size > kMostPointsInPlace)
      return through_host(curves, begin, end, recipe, space, crew);
  }
  return in_place(curves, begin, end, recipe, space);
}

}  // namespace epicycle::periods::gpu
