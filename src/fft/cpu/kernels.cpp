// Batches and convolutions with a transform in each lane. Compiled once per instruction set.
#include <bit>

#include "epicycle/fft.hpp"
#include "fft/cpu/any_size.hpp"
#include "fft/grid_fft.hpp"
#include "fft/jobs.hpp"
#include "runtime/cpu/scratch.hpp"
#include "runtime/once.hpp"
#include "runtime/turns.hpp"

namespace epicycle::EPICYCLE_ISA {
namespace {

constexpr int kPointsPerTask = 1 << 16;

template <class T>
using FFT = LaneFFT<T, Direction::inverse>;
template <class T>
using Cell = Complex<Vector<T>>;

template <class T>
struct Tables {
  fft::LanePlan<T> plan;
  std::vector<Complex<T>> half_roots;  ///< exp(2πi k / (2 size)), for real transforms.

  static const Tables& of(int size) {
    static auto* const known = new Once<Tables>[std::bit_width<unsigned>(fft::kLargestSize)];
    return known[std::countr_zero<unsigned>(size)].get([size] {
      Tables tables{fft::LanePlan<T>(size), {}};
      for (int k = 0; k <= size; ++k) {
        const auto root = phasor(0.5 * k / size);
        tables.half_roots.push_back({static_cast<T>(root.re), static_cast<T>(root.im)});
      }
      return tables;
    });
  }
};

/// Calls body(first, cells) for each vector's worth of `count` lines, with room for `cells_each`.
template <class T, class Body>
void for_each_vector(Call& call, std::int64_t count, int cells_each, Body body) {
  const std::int64_t each = kLanes<T> * std::max(1, kPointsPerTask / cells_each / kLanes<T>);
  call.crew().for_each(ceil_div(count, each), [&](std::int64_t task) {
    const Scratch<Cell<T>> cells(cells_each);
    for (std::int64_t first = task * each; first < std::min(count, (task + 1) * each);
         first += kLanes<T>) {
      body(first, cells.data());
    }
    call.crew().checkpoint();
  });
}

/// A vector's worth of rows is read across, which a CPU cannot foresee if several share a page.
template <class T>
EPICYCLE_INLINE void prefetch_short_rows(const Complex<T>* rows, int length) {
  constexpr int kShort = 1024 / sizeof(Complex<T>);
  constexpr int kPerLine = 64 / sizeof(Complex<T>);
  for (int i = 0; length <= kShort && i < kLanes<T> * length; i += kPerLine)
    __builtin_prefetch(rows + i);
}

template <class T>
void complex_lines(const fft::Batch<T>& batch, Lines<T> in, Lines<T> out, Cell<T>* cells) {
  const auto& plan = Tables<T>::of(batch.size).plan;
  const T sign = static_cast<int>(batch.direction);
  in.read(batch.size,
          [=](int i, const Cell<T>& cell) { assign(cells[i], signed_scaled(cell, T{1}, sign)); });
  FFT<T>::transform(plan, cells);
  out.write(batch.size, [=, slots = plan.slots(), scale = batch.scale](int k) {
    return signed_scaled(cells[slots[k]], scale, sign);
  });
}

/// The inverse transform of real samples is the conjugate of their forward one.
template <class T>
void lines_from_real(const fft::Batch<T>& batch, Lines<T> in, Lines<T> out, Cell<T>* cells) {
  const int half = batch.size / 2;
  const auto& tables = Tables<T>::of(half);
  in.read(half, [=](int i, const Cell<T>& cell) { assign(cells[i], cell); });
  FFT<T>::transform(tables.plan, cells);
  out.write(half + 1, [=, slots = tables.plan.slots(), roots = tables.half_roots.data(),
                       scale = batch.scale / 2](int k) {
    const Cell<T>& own = cells[slots[k & (half - 1)]];
    const Cell<T>& mirror = cells[slots[(half - k) & (half - 1)]];
    return signed_scaled(detail::untangled<Direction::forward>(own, mirror, roots[k]), scale,
                         T{-1});
  });
}

template <class T>
void lines_to_real(const fft::Batch<T>& batch, Lines<T> in, Lines<T> out, Cell<T>* cells) {
  const int half = batch.size / 2;
  const auto& tables = Tables<T>::of(half);
  in.read(half + 1, [=](int i, const Cell<T>& cell) { assign(cells[i], cell); });
  cells[0].im = cells[half].im = Vector<T>{};
  for (int k = 0; k <= half / 2; ++k) {
    const Cell<T> low =
        detail::untangled<Direction::inverse>(cells[k], cells[half - k], tables.half_roots[k]);
    const Cell<T> high = detail::untangled<Direction::inverse>(cells[half - k], cells[k],
                                                               tables.half_roots[half - k]);
    assign(cells[k], low);
    assign(cells[half - k], high);
  }
  FFT<T>::transform(tables.plan, cells);
  out.write(half, [=, slots = tables.plan.slots(), scale = batch.scale](int k) {
    return scaled(cells[slots[k]], scale);
  });
}

/// A vector's worth of segments, as rows in a buffer that the signals' ends cannot cut short.
template <class T>
class Segments {
 public:
  Segments(const fft::Filtering<T>& job, std::int64_t first, Complex<T>* buffer)
      : job_(job),
        first_(first),
        lines_(lines_at(buffer, job.size + kPad, job.signal_count * job.segments_each() - first,
                        true)) {}

  static constexpr int kPad = 8;  ///< Keeps the rows off one another's cache sets.

  [[nodiscard]] const Lines<T>& fetched() const {
    for_each_piece([&](T* row, std::int64_t signal, std::int64_t origin) {
      const std::int64_t start = origin + job_.skipped;
      const auto [begin, end] = within(0, -start, job_.length - start);
      const T* samples = job_.signals + signal * job_.length * parts();
      for (int i = 0; i < begin; ++i) std::fill_n(row + 2 * i, parts(), 0);
      for (int i = end; i < job_.size; ++i) std::fill_n(row + 2 * i, parts(), 0);
      if (!job_.real)
        std::copy_n(samples + 2 * (start + begin), 2 * (end - begin), row + 2 * begin);
      for (int i = begin; job_.real && i < end; ++i) row[2 * i] = samples[start + i];
    });
    return lines_;
  }

  template <class Give>
  void deliver(std::int64_t filter, Give give) const {
    lines_.write(job_.size, give);
    for_each_piece([&](const T* row, std::int64_t signal, std::int64_t origin) {
      const auto [begin, end] = within(job_.size - job_.kept, 0, job_.out_length - origin);
      T* out = job_.out + (signal * job_.filter_count + filter) * job_.out_length * parts();
      if (!job_.real) std::copy_n(row + 2 * begin, 2 * (end - begin), out + 2 * (origin + begin));
      for (int i = begin; job_.real && i < end; ++i) out[origin + i] = row[2 * i];
    });
  }

 private:
  [[nodiscard]] int parts() const { return job_.real ? 1 : 2; }

  [[nodiscard]] std::pair<int, int> within(int least, std::int64_t begin, std::int64_t end) const {
    const auto first = std::clamp<std::int64_t>(begin, least, job_.size);
    return {first, std::clamp<std::int64_t>(end, first, job_.size)};
  }

  template <class Visit>
  void for_each_piece(Visit visit) const {
    const int pieces = 2 / parts();
    for (int line = 0; line < lines_.count; ++line) {
      const auto [signal, segment] = std::div(first_ + line, job_.segments_each());
      T* row = &lines_.first[line * lines_.stride].re;
      for (int part = 0; part < pieces; ++part)
        visit(row + part, signal, job_.origin_of(segment * pieces + part));
    }
  }

  const fft::Filtering<T>& job_;
  std::int64_t first_;
  Lines<T> lines_;
};

}  // namespace

template <class T>
void exported_run(Call& call, const fft::Batch<T>& batch) {
  const bool forward = batch.direction == Direction::forward;
  const int in_each = batch.real ? batch.size / 2 + (forward ? 0 : 1) : batch.size;
  const int out_each = batch.real ? batch.size / 2 + (forward ? 1 : 0) : batch.size;
  const auto transform = !batch.real ? complex_lines<T>
                         : forward   ? lines_from_real<T>
                                     : lines_to_real<T>;
  for_each_vector<T>(
      call, batch.count, std::max(in_each, out_each), [&](std::int64_t first, Cell<T>* cells) {
        if (first + 2 * kLanes<T> <= batch.count) {
          prefetch_short_rows(batch.in + (first + kLanes<T>)*in_each, in_each);
          prefetch_short_rows(batch.out + (first + kLanes<T>)*out_each, out_each);
        }
        transform(batch, lines_at(batch.in + first * in_each, in_each, batch.count - first, true),
                  lines_at(batch.out + first * out_each, out_each, batch.count - first, true),
                  cells);
      });
}

template <class T>
void exported_run(Call& call, const fft::Filtering<T>& job) {
  const int size = job.size;
  const auto& plan = Tables<T>::of(size).plan;
  const int* slots = plan.slots();
  const int room = 3 * size + Segments<T>::kPad;
  for_each_vector<T>(
      call, job.signal_count * job.segments_each(), room,
      [&](std::int64_t first, Cell<T>* spectrum) {
        Cell<T>* product = spectrum + size;
        const Segments<T> segments(job, first, reinterpret_cast<Complex<T>*>(product + size));
        segments.fetched().read(size,
                                [=](int i, const Cell<T>& cell) { assign(spectrum[i], cell); });
        FFT<T>::transform(plan, spectrum);
        for (std::int64_t filter = 0; filter < job.filter_count; ++filter) {
          const Complex<T>* response = job.spectra + filter * size;
          // Output -k of an inverse transform is output k of a forward one.
          for (int k = 0; k < size; ++k)
            assign(product[k], spectrum[slots[-k & (size - 1)]] * response[k]);
          FFT<T>::transform(plan, product);
          segments.deliver(
              filter, [=](int i) { return Cell<T>{product[slots[i]].re, product[slots[i]].im}; });
        }
      });
}

template <class T>
void exported_transform_squares(Call& call, Complex<T>* squares, int side, std::int64_t count,
                                Direction direction) {
  const AnySize<T> fft(side);
  const std::int64_t area = std::int64_t{side} * side;
  const std::int64_t each = ceil_div(kPointsPerTask / 4, area);  // Both passes find these in cache.
  call.crew().for_each(ceil_div(count, each), [&](std::int64_t task) {
    const std::int64_t own = std::min(each, count - task * each);
    const Sheets<T> rows{squares + task * each * area, side, true};
    const Sheets<T> columns{rows.first, side, false, {area, 0}};
    fft.pass(static_cast<int>(direction), own * side, 1).run(call, rows, rows);
    fft.pass(static_cast<int>(direction), side, own).run(call, columns, columns);
    call.crew().checkpoint();
  });
}

template void exported_transform_squares(Call&, Complex<float>*, int, std::int64_t, Direction);
template void exported_transform_squares(Call&, Complex<double>*, int, std::int64_t, Direction);
template void exported_run(Call&, const fft::Batch<float>&);
template void exported_run(Call&, const fft::Batch<double>&);
template void exported_run(Call&, const fft::Filtering<float>&);
template void exported_run(Call&, const fft::Filtering<double>&);

}  // namespace epicycle::EPICYCLE_ISA
