// The source of an elementwise kernel's loops.
#pragma once

#include "elementwise/source.hpp"

namespace epicycle::elementwise {

/// Unless the caller chooses another, which rules out tiles.
inline constexpr int kBlockSize = 256;

/// How one variant goes through its elements. The flat index `i` is one more argument, the last.
struct Walk {
  Loops loops;
  int first_word = 0;
  int vector = 1;                ///< Elements for each load.
  int unroll = 1;                ///< Loads that a thread has under way for each array.
  int tile = 0;                  ///< If not 0, the last two loops go in squares of this side...
  std::vector<bool> transposed;  ///< ...and these inputs through shared memory.
};

class LoopWriter {
 public:
  LoopWriter(Source& source, const Operands& operands, const Walk& walk)
      : source_(source),
        operands_(operands),
        walk_(walk),
        loops_(walk.loops),
        last_(loops_.rank() - 1),
        arrays_(source.looped(true, true)),
        all_(arrays_) {
    all_.push_back(operands.size());
  }

  /// `_body(i, an element of each array)`. In it, `continue` goes on to the next element.
  void body(const std::string& operation) {
    std::string parameters;
    for (const std::size_t k : arrays_)
      parameters += describe(", ", is_output(k) ? "" : "const ", source_.type(k),
                             is_output(k) ? "& " : " ", operands_.parameter(k).name);
    source_.line("  const auto _body = [&](const ptrdiff_t i", parameters,
                 ") {\n    _ind.set(i);\n    do {");
    source_.quote("operation", operation + ";");
    source_.line("    } while (false);\n  };");
  }

  /// Row by row, in a loop that the compiler can vectorise.
  void on_host() {
    source_.line("  for (ptrdiff_t _next = _begin; _next < _end;) {");
    source_.offsets(loops_, walk_.first_word, all_, "_next");
    source_.line("    const ptrdiff_t _length = min(_end - _next, ", size(last_), " - _next % ",
                 size(last_), ");");
    source_.line("    for (ptrdiff_t _e = 0; _e < _length; ++_e) ",
                 call([&](std::size_t k) { return describe("_o", k, " + _e * ", step(k, last_)); }),
                 ";");
    source_.line("    _next += _length;\n  }");
  }

  /// All of a thread's loads come before its first element, so that they overlap. An output is
  /// loaded too, which the compiler drops unless the operation needs it.
  void in_vectors(int block_size) {
    const int vector = walk_.vector;
    const auto each_load = [&] {
      source_.line("#pragma unroll\n  for (int _u = 0; _u < ", walk_.unroll, "; ++_u) {");
      source_.line("    const _count _load = (_count(blockIdx.x) * ", walk_.unroll, " + _u) * ",
                   block_size, " + threadIdx.x;");
      source_.line("    if (_load >= _count(_ind.size()) / ", vector, ") break;");
      source_.offsets(loops_, walk_.first_word, all_, "_load", vector);
    };
    const auto lanes = [&](std::size_t k) { return loops_.step(k, last_) == 0 ? 1 : vector; };
    const auto pack = [&](std::size_t k) {
      return describe("_Pack<", source_.type(k), ", ", lanes(k), ">");
    };
    for (const std::size_t k : arrays_)
      source_.line("  ", pack(k), " _v", k, "[", walk_.unroll, "];");
    each_load();
    for (const std::size_t k : arrays_)
      source_.line("    _v", k, "[_u] = *(const ", pack(k), "*)(_p", k, " + _o", k, ");");
    source_.line("  }");
    each_load();
    std::string elements;
    for (const std::size_t k : arrays_)
      elements += describe(", _v", k, "[_u].at[", lanes(k) == 1 ? "0" : "_e", "]");
    source_.line("#pragma unroll\n    for (int _e = 0; _e < ", vector, "; ++_e) _body(_o", index(),
                 " + _e * ", step(index(), last_), elements, ");");
    for (const std::size_t k : source_.looped(false, true))
      source_.line("    *(", pack(k), "*)(_p", k, " + _o", k, ") = _v", k, "[_u];");
    source_.line("  }");
    if (vector == 1 || last_ > 0) return;
    source_.line("  for (_index _e = _ind.size() / ", vector, " * ", vector,
                 " + threadIdx.x; blockIdx.x == 0 && _e < _ind.size(); _e += ", block_size, ") {");
    source_.line("    ", call([&](std::size_t k) { return "_e * " + step(k, 0); }), ";\n  }");
  }

  void in_tiles() {
    const int tile = walk_.tile;
    source_.line("  const _index _rows = ", size(last_ - 1), ", _columns = ", size(last_), ";");
    source_.line("  const _count _across = (_columns + ", tile - 1, ") / ", tile,
                 ", _down = (_rows + ", tile - 1, ") / ", tile, ";");
    source_.line("  const _index _left = blockIdx.x % _across * ", tile,
                 ", _top = blockIdx.x / _across % _down * ", tile, ";");
    source_.offsets(loops_, walk_.first_word, all_,
                    "blockIdx.x / _across / _down * _rows * _columns");
    const auto place = [&](std::size_t k) {
      return describe("_o", k, " + (_top + _r) * ", step(k, last_ - 1), " + (_left + _c) * ",
                      step(k, last_));
    };
    // A whole tile needs no checks, which would keep its loads from overlapping.
    const auto each_cell = [&](const char* fast, const char* slow, const std::string& statement) {
      const std::string loop =
          describe("    for (int _k = 0; _k < ", tile, "; _k += ", kBlockSize / tile,
                   ") {\n      const int ", fast, " = threadIdx.x % ", tile, ", ", slow,
                   " = _k + threadIdx.x / ", tile, ";\n      ");
      source_.line("  if (_top + ", tile, " <= _rows && _left + ", tile,
                   " <= _columns) {\n#pragma unroll\n", loop, statement, "\n    }");
      source_.line("  } else {\n", loop, "if (_top + _r < _rows && _left + _c < _columns) ",
                   statement, "\n    }\n  }");
    };
    for (const std::size_t k : arrays_) {
      if (!walk_.transposed[k]) continue;
      source_.line("  __shared__ ", source_.type(k), " _tile", k, "[", tile, "][", tile + 1, "];");
      each_cell("_r", "_c", describe("_tile", k, "[_c][_r] = _p", k, "[", place(k), "];"));
    }
    source_.line("  __syncthreads();");
    each_cell("_c", "_r", call(place) + ";");
  }

 private:
  [[nodiscard]] std::size_t index() const { return operands_.size(); }
  [[nodiscard]] bool is_output(std::size_t k) const { return operands_.parameter(k).output; }
  [[nodiscard]] std::string size(int axis) const {
    return describe("_w.at[", walk_.first_word + axis, "]");
  }
  [[nodiscard]] std::string step(std::size_t k, int axis) const {
    return Source::step(loops_, walk_.first_word, k, axis);
  }

  template <class Place>
  [[nodiscard]] std::string call(Place place) const {
    std::string text = "_body(" + place(index());
    for (const std::size_t k : arrays_) {
      text += walk_.tile > 0 && walk_.transposed[k] ? describe(", _tile", k, "[_c][_r]")
                                                    : describe(", _p", k, "[", place(k), "]");
    }
    return text + ")";
  }

  Source& source_;
  const Operands& operands_;
  const Walk& walk_;
  const Loops& loops_;
  int last_;
  std::vector<std::size_t> arrays_;
  std::vector<std::size_t> all_;
};

}  // namespace epicycle::elementwise
