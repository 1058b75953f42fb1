#include "search/prepare/batch.hpp"

#include "runtime/cpu/scratch.hpp"
#include "runtime/require.hpp"

namespace epicycle::periods {

void validate(const Curves& curves, const char* caller) {
  const std::size_t points = curves.time.size();
  require(curves.value.size() == points, caller, ": ", points, " times but ", curves.value.size(),
          " values");
  require(curves.error.empty() || curves.error.size() == points, caller, ": ", points,
          " times but ", curves.error.size(), " errors");
  require(curves.band.empty() || curves.band.size() == points, caller, ": ", points, " times but ",
          curves.band.size(), " bands");
  for (std::int64_t i = 0; i < curves.size(); ++i) {
    const std::int64_t begin = curves.offsets[i];
    const std::int64_t end = curves.offsets[i + 1];
    require(begin >= 0 && begin <= end && end <= std::ssize(curves.time), caller,
            ": offsets must rise within 0 to ", points, ", but curve ", i, " runs from ", begin,
            " to ", end);
    require(end - begin <= kMostPoints, caller, ": curve ", i, " has ", end - begin,
            " points; the limit is 2^30");
  }
}

std::size_t prepared_bytes(const Curves& curves, std::int64_t begin, std::int64_t end,
                           const Recipe& recipe) {
  std::size_t bytes = 0;
  for (std::int64_t i = begin; i < end; ++i) bytes += recipe.bytes_for(RawCurve::of(curves, i));
  return bytes;
}

PreparedCurves prepare_on_host(const Curves& curves, std::int64_t begin, std::int64_t end,
                               const Recipe& recipe, Arena& arena, Crew& crew) {
  PreparedCurves prepared{std::vector<Sampling>(end - begin),
                          std::vector<Curve>((end - begin) * recipe.treatment_count)};
  for (std::int64_t i = 0; i < end - begin; ++i) {
    const RawCurve raw = RawCurve::of(curves, begin + i);
    const Scratch<std::byte> scratch(Recipe::scratch_for(raw.size));
    prepared.samplings[i] =
        Preparer(arena, scratch.data(), Stretches(crew))
            .prepare(raw, recipe, &prepared.treated[i * recipe.treatment_count]);
  }
  return prepared;
}

Sampling outline_of(const RawCurve& raw) {
  Sampling outline{};
  double first = kInfinity;
  double last = -kInfinity;
  for (int i = 0; i < raw.size; ++i) {
    if (!usable(raw.point(i))) continue;
    ++outline.points;
    first = std::min(first, raw.time[i]);
    last = std::max(last, raw.time[i]);
  }
  outline.baseline = outline.points > kFewestSpareTimes ? last - first : 0;
  return outline;
}

}  // namespace epicycle::periods
