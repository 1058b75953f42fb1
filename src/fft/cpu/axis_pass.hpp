// FFTs along one axis of an array, which may keep or supply only some of the frequencies.
#pragma once

#include <numeric>

#include "fft/cpu/lane_fft.hpp"
#include "fft/cpu/lines.hpp"
#include "runtime/call.hpp"
#include "runtime/cpu/scratch.hpp"

namespace epicycle::EPICYCLE_ISA {

/// Which of a transform's inputs or outputs a line's elements are, and what multiplies each.
template <class T>
struct Route {
  std::vector<int> index;
  std::vector<T> factor;

  static Route whole(int size, T scale = 1) {
    Route route{std::vector<int>(size), std::vector<T>(size, scale)};
    std::iota(route.index.begin(), route.index.end(), 0);
    return route;
  }

  [[nodiscard]] int size() const { return static_cast<int>(index.size()); }
};

/// Sheets of lines. `stride` is as in Lines.
template <class T>
struct Sheets {
  const Complex<T>* first;
  std::int64_t stride;
  bool rows;
  /// Between the sheets of a block, and between blocks.
  std::int64_t steps[2] = {0, 0};

  [[nodiscard]] Lines<T> lines(std::int64_t block, std::int64_t sheet, std::int64_t line,
                               std::int64_t count) const {
    return lines_at(first + block * steps[1] + sheet * steps[0] + line * (rows ? stride : 1),
                    stride, count - line, rows);
  }
};

template <class T>
struct AxisPass {
  using Cell = Complex<Vector<T>>;
  /// Sees the cells of the lines from a given one on.
  using Hook = std::function<void(Cell*, std::int64_t)>;

  const fft::LanePlan<T>& plan;
  const Route<T>& inputs;
  const Route<T>& outputs;
  int sign;
  std::int64_t lines;  ///< In each sheet.
  std::int64_t sheets = 1;
  std::int64_t blocks = 1;
  Hook before = {};
  Hook after = {};

  /// `to` may be `from`, if no line then lands on another.
  void run(Call& call, const Sheets<T>& from, const Sheets<T>& to) const {
    constexpr std::int64_t kCellsPerTask = 1 << 13;
    const std::int64_t vectors = ceil_div(lines, kLanes<T>);
    const std::int64_t count = vectors * sheets * blocks;
    const std::int64_t each = ceil_div(kCellsPerTask, plan.size());
    call.crew().for_each(ceil_div(count, each), [&](std::int64_t task) {
      const Scratch<Cell> cells(plan.size());
      for (std::int64_t i = task * each; i < std::min(count, (task + 1) * each); ++i) {
        const std::int64_t line = i % vectors * kLanes<T>;
        const auto [block, sheet] = std::div(i / vectors, sheets);
        transform(from.lines(block, sheet, line, lines), to.lines(block, sheet, line, lines), line,
                  cells.data());
      }
    });
  }

  void transform(const Lines<T>& from, const Lines<T>& to, std::int64_t line, Cell* cells) const {
    const auto flip = static_cast<T>(sign);
    if (inputs.size() < plan.size())
      std::memset(static_cast<void*>(cells), 0, plan.size() * sizeof(Cell));
    from.read(inputs.size(), [=, index = inputs.index.data(), factor = inputs.factor.data()](
                                 int i, const Cell& cell) {
      assign(cells[index[i]], signed_scaled(cell, factor[i], flip));
    });
    if (before) before(cells, line);
    LaneFFT<T, Direction::inverse>::transform(plan, cells);
    if (after) after(cells, line);
    to.write(outputs.size(), [=, index = outputs.index.data(), factor = outputs.factor.data(),
                              slots = plan.slots()](int i) {
      return signed_scaled(cells[slots[index[i]]], factor[i], flip);
    });
  }
};

}  // namespace epicycle::EPICYCLE_ISA
