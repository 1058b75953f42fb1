// Plans an elementwise call: the order of its loops, and how wide its loads can be.
#include <algorithm>
#include <array>
#include <cctype>

#include "elementwise/loop_writer.hpp"
#include "runtime/lanes.hpp"

namespace epicycle::elementwise {
namespace {

constexpr int kVectorBytes = 16;
constexpr int kMostSharedBytes = 40 << 10;
constexpr std::int64_t kElementsPerTask = 1 << 18;  // Whole huge pages, for one thread to touch.
constexpr std::int64_t kMostSmall = (1U << 31) - (1 << 20);

bool mentions(const std::string& code, const std::string& word) {
  const auto in_word = [&](std::size_t at) {
    return at < code.size() &&
           (std::isalnum(static_cast<unsigned char>(code[at])) != 0 || code[at] == '_');
  };
  for (std::size_t at = code.find(word); at != std::string::npos; at = code.find(word, at + 1)) {
    if (!in_word(at - 1) && !in_word(at + word.size())) return true;
  }
  return false;
}

/// In the order of the first output's memory, with as few loops as can be.
Loops loops_over(const Operands& operands, const Shape& shape, bool needs_index) {
  const auto rank = static_cast<int>(shape.size());
  Loops loops(operands.size() + 1, shape);
  std::int64_t flat = needs_index ? 1 : 0;
  for (int axis = rank - 1; axis >= 0; flat *= shape[axis--]) {
    for (std::size_t k = 0; k < operands.size(); ++k)
      loops.step(k, axis) = operands.step(k, axis, rank);
    loops.step(operands.size(), axis) = flat;
  }
  const std::size_t leader = operands.signature.inputs;
  for (int axis = 1; axis < rank; ++axis) {
    for (int at = axis;
         at > 0 && std::abs(loops.step(leader, at - 1)) < std::abs(loops.step(leader, at)); --at)
      loops.swap(at - 1, at);
  }
  loops.merge();
  return loops;
}

/// The most elements that each array can load or store at once.
int vector_for(const Operands& operands, const Loops& loops) {
  const int last = loops.rank() - 1;
  int vector = kVectorBytes / 2;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const Array* array = operands.array(k);
    // Neighbouring threads then reach neighbouring elements of a raw array.
    if (array != nullptr && operands.parameter(k).raw) return 1;
    if (array == nullptr || loops.step(k, last) == 0) continue;
    if (loops.step(k, last) != 1) return 1;
    const int size = size_of(array->dtype);
    auto offsets = reinterpret_cast<std::uintptr_t>(array->data) / size;
    for (int axis = 0; axis < last; ++axis) offsets |= loops.step(k, axis);
    while (vector * size > kVectorBytes || offsets % vector != 0) vector /= 2;
  }
  while (last > 0 && loops.sizes[last] % vector != 0) vector /= 2;
  return vector;
}

/// If some input runs along another loop than the last, moves that loop next to it.
void choose_tiles(const Operands& operands, Walk& walk) {
  constexpr int kShortest = 24;
  Loops& loops = walk.loops;
  const int last = loops.rank() - 1;
  const auto crosses = [&](int k, int axis) {
    return loops.step(k, axis) == 1 && std::abs(loops.step(k, last)) > 1;
  };
  for (int axis = 0; axis < last && walk.tile == 0; ++axis) {
    int bytes = 0;
    for (int k = 0; k < operands.signature.inputs; ++k)
      bytes += crosses(k, axis) ? size_of(operands.dtype(k)) : 0;
    const int tile = bytes <= 4 ? 64 : 32;
    if (bytes == 0 || bytes * tile * (tile + 1) > kMostSharedBytes ||
        std::min(loops.sizes[axis], loops.sizes[last]) < kShortest)
      continue;
    walk.tile = tile;
    walk.transposed.resize(operands.size());
    for (int k = 0; k < operands.signature.inputs; ++k) walk.transposed[k] = crosses(k, axis);
    loops.swap(axis, last - 1);
  }
}

class Elementwise final : public Kernel::Definition {
 public:
  Elementwise(const Declaration& declaration, const ElementwiseKernel::Body& body)
      : Definition(declaration), body_(body) {
    pieces = {{"preamble", declaration.preamble},
              {"operation", body.operation},
              {"loop_prep", body.loop_prep},
              {"after_loop", body.after_loop}};
    // A macro of the user's could hide either.
    needs_index_ = std::ranges::any_of(std::array{"i", "_ind"}, [&](const char* word) {
      return mentions(body.operation + "\n" + declaration.preamble, word);
    });
  }

  void shape(Operands& operands, const CallOptions& options) const override {
    require(options.block_size >= 0 && options.block_size <= 1024, operands.name(),
            ": block_size must be from 1 to 1024, not ", options.block_size);
    operands.complete(shape_of(operands, options), options);
  }

  [[nodiscard]] bool works_in_place() const override { return true; }

  void plan(const Operands& operands, const CallOptions& options, bool on_gpu, bool apart, Job& job,
            std::string* text) const override {
    const Interface interface(operands, apart, job);
    const Shape shape = shape_of(operands, options);
    Walk walk{loops_over(operands, shape, needs_index_)};
    const std::int64_t count = walk.loops.count();
    const bool small = on_gpu && count < kMostSmall && operands.are_small();
    const int block_size = !on_gpu ? 0 : options.block_size > 0 ? options.block_size : kBlockSize;
    if (block_size == kBlockSize) choose_tiles(operands, walk);
    job.elements = static_cast<double>(count);
    job.passes[0] = on_gpu ? blocks_for(operands, walk, block_size) : Pass{count, kElementsPerTask};

    const int indexer = job.words.add({count});
    const auto rank = signature.declaration.reduce_dims ? 1 : std::ssize(shape);
    signature.declaration.reduce_dims ? job.words.add({count}) : job.words.add(shape);
    walk.first_word = job.words.add(walk.loops);
    note_steps(walk.loops, job);
    for (const std::int64_t fact : {rank, std::int64_t{small ? 1 : 0}}) job.note(fact);
    for (const int fact : {block_size / 32, block_size % 32, walk.vector, walk.unroll, walk.tile})
      job.note(fact);
    for (const bool fact : walk.transposed) job.note(fact ? 1 : 0);
    if (text == nullptr) return;

    Source source(operands, interface, on_gpu, small);
    source.open(job, block_size);
    source.line("  _Indexer<", rank, "> _ind{_w.at + ", indexer, "};");
    source.quote("loop_prep", body_.loop_prep.empty() ? "" : body_.loop_prep + ";");
    LoopWriter writer(source, operands, walk);
    writer.body(body_.operation);
    !on_gpu ? writer.on_host() : walk.tile > 0 ? writer.in_tiles() : writer.in_vectors(block_size);
    source.quote("after_loop", body_.after_loop.empty() ? "" : body_.after_loop + ";");
    *text = source.closed();
  }

 private:
  static Shape shape_of(const Operands& operands, const CallOptions& options) {
    auto shape = operands.broadcast(operands.size());
    require(shape || options.size, operands.name(), ": with no array to loop over, give a size");
    require(options.size.value_or(0) >= 0, operands.name(), ": size must not be negative");
    if (!shape) return {options.size.value_or(0)};
    if (options.size && *options.size != Loops(0, *shape).count()) {
      require(false, operands.name(), ": size is ", *options.size,
              ", but the arrays have the shape ", text_of(*shape));
    }
    return *std::move(shape);
  }

  static Pass blocks_for(const Operands& operands, Walk& walk, int block_size) {
    constexpr std::int64_t kEnoughToUnroll = 1 << 20;
    const Loops& loops = walk.loops;
    const std::int64_t count = loops.count();
    if (count == 0) return {};
    if (walk.tile > 0) {
      const std::int64_t rows = loops.sizes[loops.rank() - 2];
      const std::int64_t columns = loops.sizes.back();
      return {count / rows / columns * ceil_div(rows, walk.tile) * ceil_div(columns, walk.tile), 1,
              block_size};
    }
    walk.vector = vector_for(operands, loops);
    walk.unroll = count < kEnoughToUnroll ? 1 : walk.vector > 2 ? 2 : 4;
    return {ceil_div(count, std::int64_t{walk.vector} * walk.unroll * block_size), 1, block_size};
  }

  ElementwiseKernel::Body body_;
  bool needs_index_;
};

}  // namespace

ElementwiseKernel::ElementwiseKernel(const Declaration& declaration, const Body& body)
    : Kernel(std::make_shared<Elementwise>(declaration, body)) {}

}  // namespace epicycle::elementwise
