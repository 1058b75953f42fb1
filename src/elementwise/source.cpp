#include "elementwise/source.hpp"

#include <algorithm>

namespace epicycle::elementwise {
namespace {

constexpr const char* kPrelude =
#include "embedded/prelude"
    ;

/// The prelude stands in for CuPy's own headers.
std::string without_cupys_headers(const std::string& code) {
  std::istringstream lines(code);
  std::string kept;
  for (std::string line; std::getline(lines, line);) {
    const bool includes = line.find("#include") != std::string::npos;
    const bool theirs = line.find("cupy/") != std::string::npos ||
                        line.find("math_constants.h") != std::string::npos;
    kept += (includes && theirs ? "" : line) + "\n";
  }
  return kept;
}

}  // namespace

bool is_packed(const Array& array) {
  std::int64_t packed = 1;
  for (std::size_t axis = array.shape.size(); axis-- > 0; packed *= array.shape[axis]) {
    if (array.shape[axis] > 1 && array.strides[axis] != packed) return false;
  }
  return true;
}

Interface::Interface(const Operands& operands, bool arrays_are_apart, Job& job)
    : word_of(operands.size()), apart(arrays_are_apart) {
  job.note(apart ? 1 : 0);
  job.note(std::ssize(operands.placeholders));
  for (const auto& [letter, dtype] : operands.placeholders) {
    job.note(letter);
    job.note(static_cast<int>(dtype));
  }
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const Array* array = operands.array(k);
    job.note(array == nullptr ? 0 : 1);
    if (array == nullptr) {
      std::int64_t bits[2] = {};
      require(cast(std::get<Scalar>(operands.arguments[k]), operands.dtype(k), bits),
              operands.name(), ": the value of ", operands.parameter(k).name, " is not one that ",
              name_of(operands.dtype(k)), " can hold");
      word_of[k] = job.words.add(bits);
    } else if (operands.parameter(k).raw) {
      job.note(std::ssize(array->shape));
      job.note(is_packed(*array) ? 1 : 0);
      word_of[k] = job.words.add({Loops(0, array->shape).count()});
      job.words.add(array->shape);
      for (const std::int64_t stride : array->strides)
        job.words.add({stride * size_of(array->dtype)});
    }
  }
}

void note_steps(const Loops& loops, Job& job) {
  job.note(loops.rank());
  for (std::size_t k = 0; k < loops.width; ++k) {
    const std::int64_t step = loops.step(k, loops.rank() - 1);
    job.note(step == 0 || step == 1 ? step : 2);
  }
}

std::string entry_name(const Signature& signature) { return signature.declaration.name + "_entry"; }

Source::Source(const Operands& operands, const Interface& interface, bool on_gpu, bool small)
    : operands_(operands), interface_(interface), on_gpu_(on_gpu), text_(kPrelude) {
  line("typedef ", small ? "int" : "ptrdiff_t", " _index;");
  line("typedef ", small ? "unsigned" : "size_t", " _count;");
  for (const auto& [letter, dtype] : operands.placeholders)
    line("typedef ", type_name(dtype), " ", letter, ";");
  quote("preamble", without_cupys_headers(operands.signature.declaration.preamble));
}

void Source::quote(const char* name, const std::string& code) {
  if (code.empty()) return;
  line("#line 1 \"", name, "\"\n", code);
  line("#line ", std::ranges::count(text_, '\n') + 2, " \"generated\"");
}

void Source::open(const Job& job, int block_size) {
  std::string pointers;
  std::string unpacked;
  for (std::size_t k = 0, slot = 0; k < operands_.size(); ++k) {
    if (operands_.array(k) == nullptr) continue;
    const std::string pointer =
        describe(operands_.parameter(k).output ? "" : "const ", type(k), "*");
    pointers += describe(pointer, interface_.apart ? " __restrict__" : "", " _p", k, ", ");
    unpacked += describe("(", pointer, ")_pointers[", slot++, "], ");
  }
  line("struct _Words { ptrdiff_t at[", job.words.values.size(), "]; };");
  const std::string entry = entry_name(operands_.signature);
  if (on_gpu_) {
    line("extern \"C\" __global__ void __launch_bounds__(", block_size, ") ", entry, "(\n    ",
         pointers, "const __grid_constant__ _Words _w, void* _scratch, int _pass) {");
  } else {
    const std::string rest = "void* _scratch, int _pass, ptrdiff_t _begin, ptrdiff_t _end)";
    const std::string run =
        "static __attribute__((noinline)) void _run(" + pointers + "const _Words _w, " + rest;
    line(run, ";");
    line("extern \"C\" void ", entry, "(void* const* _pointers, const _Words* _w, ", rest, " {");
    line("  _run(", unpacked, "*_w, _scratch, _pass, _begin, _end);\n}");
    line(run, " {");
  }
  for (std::size_t k = 0; k < operands_.size(); ++k) {
    const Parameter& parameter = operands_.parameter(k);
    const Array* array = operands_.array(k);
    if (array == nullptr) {
      line("  const ", type(k), " ", parameter.name, " = _from_words<", type(k), ">(_w.at + ",
           interface_.word_of[k], ");");
    } else if (parameter.raw) {
      line("  const _Raw<", parameter.output ? "" : "const ", type(k), ", ", array->shape.size(),
           ", ", is_packed(*array), "> ", parameter.name, "{_p", k, ", _w.at + ",
           interface_.word_of[k], "};");
    }
  }
}

std::string Source::step(const Loops& loops, int first, std::size_t k, int axis) {
  const std::int64_t value = loops.step(k, axis);
  if (axis == loops.rank() - 1 && (value == 0 || value == 1)) return std::to_string(value);
  return describe("_index(_w.at[", first + loops.rank() + axis * loops.width + k, "])");
}

void Source::offsets(const Loops& loops, int first, const std::vector<std::size_t>& which,
                     const std::string& index, int run, const char* prefix) {
  for (const std::size_t k : which) line("    _index ", prefix, k, " = 0;");
  line("    {\n      _count _rest = ", index, ";");
  for (int axis = loops.rank() - 1; axis >= 0; --axis) {
    const int unit = axis == loops.rank() - 1 ? run : 1;
    const std::string size = describe("(_count(_w.at[", first + axis, "]) / ", unit, ")");
    line("      { const _index _at = ", axis == 0 ? "_rest" : "_rest % " + size, " * ", unit, ";");
    for (const std::size_t k : which)
      line("        ", prefix, k, " += _at * ", step(loops, first, k, axis), ";");
    line("      }", axis == 0 ? "" : " _rest /= " + size + ";");
  }
  line("    }");
}

std::vector<std::size_t> Source::looped(bool inputs, bool outputs) const {
  std::vector<std::size_t> found;
  for (std::size_t k = 0; k < operands_.size(); ++k) {
    if (operands_.looped(k) != nullptr && (operands_.parameter(k).output ? outputs : inputs))
      found.push_back(k);
  }
  return found;
}

std::string Source::closed() { return std::move(text_) + "}\n"; }

}  // namespace epicycle::elementwise
