// Plans a reduction, and writes its loops. Each output's terms are cut into parts, which a first
// pass reduces and a second combines. The cuts follow from the shapes alone.
#include <algorithm>
#include <bit>

#include "elementwise/source.hpp"
#include "runtime/lanes.hpp"

namespace epicycle::elementwise {
namespace {

constexpr int kBlockSize = 256;
constexpr int kMostAccumulatorBytes = 128;
constexpr std::int64_t kMostSmall = 1 << 30;

/// Terms that a GPU thread loads at once, and sums that a core keeps in its lanes.
constexpr int kGpuUnroll = 8;
constexpr int kHostLanes = 32;

struct Split {
  Loops kept;
  Loops reduced;
  bool by_outputs;  ///< Neighbours in memory belong to different outputs.
  int kept_word = 0;
  int reduced_word = 0;
};

std::vector<bool> reduced_axes(const std::string& kernel, const CallOptions& options, int rank) {
  std::vector<bool> reduced(rank, !options.axes);
  for (const int axis : options.axes.value_or(std::vector<int>{})) {
    require(axis >= -rank && axis < rank, kernel, ": there is no axis ", axis, " among ", rank);
    require(!reduced[(axis + rank) % rank], kernel, ": axis ", axis, " is given twice");
    reduced[(axis + rank) % rank] = true;
  }
  return reduced;
}

Shape input_shape(const Operands& operands) {
  auto shape = operands.broadcast(operands.signature.inputs);
  require(shape.has_value(), operands.name(), ": a reduction needs an input array that is not raw");
  return shape.value_or(Shape{});
}

Split split_of(const Operands& operands, const CallOptions& options) {
  const Shape shape = input_shape(operands);
  const auto rank = static_cast<int>(shape.size());
  const auto is_reduced = reduced_axes(operands.name(), options, rank);
  const auto loops_where = [&](bool reduced) {
    Loops loops(operands.size(), shape);
    const auto out_rank =
        options.keepdims ? rank : static_cast<int>(std::ranges::count(is_reduced, false));
    for (int axis = 0, out_axis = 0; axis < rank; ++axis) {
      if (is_reduced[axis] != reduced) loops.sizes[axis] = 1;
      for (std::size_t k = 0; k < operands.size(); ++k) {
        const bool output = operands.parameter(k).output;
        loops.step(k, axis) = !output            ? operands.step(k, axis, rank)
                              : is_reduced[axis] ? 0
                                                 : operands.step(k, out_axis, out_rank);
      }
      out_axis += options.keepdims || !is_reduced[axis] ? 1 : 0;
    }
    loops.merge();
    return loops;
  };
  Split split{loops_where(false), loops_where(true), false};
  int votes = 0;
  for (int k = 0; k < operands.signature.inputs; ++k) {
    const auto runs = [&](const Loops& loops) {
      return loops.sizes.back() > 1 && std::abs(loops.step(k, loops.rank() - 1)) == 1 ? 1 : 0;
    };
    votes += runs(split.kept) - runs(split.reduced);
  }
  split.by_outputs = votes > 0;
  return split;
}

/// How a pass shares out its work: the words that it reads, in this order.
struct Sharing {
  std::int64_t terms;    ///< Of each output.
  std::int64_t parts;    ///< That those are cut into...
  std::int64_t length;   ///< ...of this many.
  std::int64_t outputs;  ///< That a block or a task takes together.

  [[nodiscard]] std::int64_t items(std::int64_t all_outputs) const {
    return ceil_div(all_outputs, outputs) * parts;
  }
};

Sharing sharing_for(std::int64_t outputs, std::int64_t terms, bool by_outputs, bool on_gpu,
                    bool may_cut) {
  constexpr std::int64_t kEnoughBlocks = 2048;
  constexpr std::int64_t kHostPart = 1 << 14;
  const auto power_of_two = [](std::int64_t least) {
    return static_cast<std::int64_t>(
        std::bit_ceil<std::uint64_t>(std::clamp<std::int64_t>(least, 1, kBlockSize)));
  };
  const std::int64_t for_short_rows = kBlockSize / power_of_two(terms / kGpuUnroll);
  const std::int64_t together =
      !on_gpu      ? (by_outputs ? kHostLanes : 1)
      : by_outputs ? std::max(for_short_rows, std::min<std::int64_t>(power_of_two(outputs), 32))
                   : for_short_rows;
  const std::int64_t round =
      on_gpu ? kBlockSize / together * kGpuUnroll : kHostPart / (by_outputs ? 16 : 1);
  // The host cuts long sums even when it has tasks enough, which keeps their rounding small.
  const std::int64_t wanted =
      on_gpu ? kEnoughBlocks / std::max<std::int64_t>(1, ceil_div(outputs, together)) : terms;
  const std::int64_t length = round_up(
      ceil_div(std::max<std::int64_t>(terms, 1), may_cut ? std::max<std::int64_t>(wanted, 1) : 1),
      round);
  return {terms, std::max<std::int64_t>(1, ceil_div(terms, length)), length, together};
}

class Reduction final : public Kernel::Definition {
 public:
  Reduction(const Declaration& declaration, const ReductionKernel::Body& body)
      : Definition(declaration), body_(body) {
    require(std::ssize(signature.parameters) > signature.inputs, declaration.name,
            ": a reduction needs an output");
    pieces = {{"preamble", declaration.preamble}, {"map_expr", body.map},
              {"reduce_expr", body.reduce},       {"post_map_expr", body.post_map},
              {"identity", body.identity},        {"reduce_type", body.reduce_type}};
  }

  void shape(Operands& operands, const CallOptions& options) const override {
    const Shape whole = input_shape(operands);
    const auto reduced = reduced_axes(operands.name(), options, static_cast<int>(whole.size()));
    Shape shape;
    for (std::size_t axis = 0; axis < whole.size(); ++axis) {
      require(!reduced[axis] || whole[axis] > 0 || !body_.identity.empty(), operands.name(),
              ": an empty reduction needs an identity");
      if (!reduced[axis] || options.keepdims) shape.push_back(reduced[axis] ? 1 : whole[axis]);
    }
    operands.complete(shape, options);
  }

  [[nodiscard]] bool works_in_place() const override { return false; }

  void plan(const Operands& operands, const CallOptions& options, bool on_gpu, bool apart, Job& job,
            std::string* text) const override {
    const Interface interface(operands, apart, job);
    Split split = split_of(operands, options);
    const std::int64_t outputs = split.kept.count();
    const std::int64_t terms = split.reduced.count();
    const bool small =
        on_gpu && outputs * terms < kMostSmall && outputs < kMostSmall && operands.are_small();
    const Sharing first = sharing_for(outputs, terms, split.by_outputs, on_gpu, true);
    const Sharing second = sharing_for(outputs, first.parts, split.by_outputs, on_gpu, false);
    const auto per_task = [](const Sharing& own) {
      return ceil_div(1 << 16,
                      std::max<std::int64_t>(1, std::min(own.terms, own.length)) * own.outputs);
    };
    job.elements = static_cast<double>(outputs * terms);
    job.passes[0] = {first.items(outputs), per_task(first), kBlockSize};
    if (first.parts > 1) {
      job.passes[1] = {second.items(outputs), per_task(second), kBlockSize};
      job.scratch_bytes = outputs * first.parts * kMostAccumulatorBytes;
    }
    const int word = job.words.add({outputs, outputs * terms});
    for (const Sharing& own : {first, second})
      job.words.add({own.terms, own.parts, own.length, own.outputs});
    split.kept_word = job.words.add(split.kept);
    split.reduced_word = job.words.add(split.reduced);
    note_steps(split.kept, job);
    note_steps(split.reduced, job);
    for (const bool fact : {small, split.by_outputs}) job.note(fact ? 1 : 0);
    if (text == nullptr) return;

    Source source(operands, interface, on_gpu, small);
    source.open(job, kBlockSize);
    source.line("  const _Indexer<0> _out_ind{_w.at + ", word, "}, _in_ind{_w.at + ", word + 1,
                "};");
    write_steps(source, operands, split);
    source.line("  const auto _sum = [&](const ptrdiff_t* _sharing, auto _term_of) {");
    source.line(
        "    const _count _outputs = _out_ind.size(), _terms = _sharing[0], _parts = _sharing[1], "
        "_length = _sharing[2], _together = _sharing[3];");
    source.line("    const bool _by_outputs = ", split.by_outputs,
                ";\n    const int _lanes = ", on_gpu ? kGpuUnroll : kHostLanes, ";");
    source.line(on_gpu ? kOnGpu : kOnHost, "  };");
    source.line("  if (_pass == 0) _sum(_w.at + ", word + 2, ", _map);\n  else _sum(_w.at + ",
                word + 6, ", _partial);");
    *text = source.closed();
  }

 private:
  static constexpr const char* kOnGpu =
#include "embedded/reduce_on_gpu"
      ;
  static constexpr const char* kOnHost =
#include "embedded/reduce_on_host"
      ;

  /// What the loops of prelude/reduce_on_*.inc call. `_i` is an output, and `_J` one of its terms.
  void write_steps(Source& source, const Operands& operands, const Split& split) const {
    source.line("  typedef");
    body_.reduce_type.empty() ? source.line(source.type(signature.inputs))
                              : source.quote("reduce_type", body_.reduce_type);
    source.line("  _type_reduce;\n  static_assert(sizeof(_type_reduce) <= ", kMostAccumulatorBytes,
                ", \"reduce_type is too large\");");
    source.line("  const auto _identity = [&]() -> _type_reduce { return _type_reduce(");
    source.quote("identity", body_.identity);
    source.line(
        "  ); };\n  const auto _reduce = [&](const _type_reduce& a, const _type_reduce& b) -> "
        "_type_reduce { return _type_reduce((");
    source.quote("reduce_expr", body_.reduce);
    source.line(
        "  )); };\n  const auto _map = [&](const _count _i, const _count _J) -> _type_reduce {");
    const auto inputs = source.looped(true, false);
    source.line("    const ptrdiff_t _j = ptrdiff_t(_J) * _out_ind.size() + _i;");
    source.offsets(split.kept, split.kept_word, inputs, "_i");
    source.offsets(split.reduced, split.reduced_word, inputs, "_J", 1, "_q");
    for (const std::size_t k : inputs)
      source.line("    const ", source.type(k), " ", operands.parameter(k).name, " = _p", k, "[_o",
                  k, " + _q", k, "];");
    source.line("    return _type_reduce((");
    source.quote("map_expr", body_.map);
    source.line("  )); };\n  const auto _post = [&](const _count _i, const _type_reduce a) {");
    const auto outputs = source.looped(false, true);
    source.offsets(split.kept, split.kept_word, outputs, "_i");
    for (const std::size_t k : outputs)
      source.line("    ", source.type(k), "& ", operands.parameter(k).name, " = _p", k, "[_o", k,
                  "];");
    source.quote("post_map_expr", body_.post_map + ";");
    source.line(
        "  };\n  const auto _partial = [&](const size_t _i, const size_t _part) -> _type_reduce& "
        "{");
    source.line(
        "    return static_cast<_type_reduce*>(_scratch)[_part * _out_ind.size() + _i];\n  };");
  }

  ReductionKernel::Body body_;
};

}  // namespace

ReductionKernel::ReductionKernel(const Declaration& declaration, const Body& body)
    : Kernel(std::make_shared<Reduction>(declaration, body)) {}

}  // namespace epicycle::elementwise
