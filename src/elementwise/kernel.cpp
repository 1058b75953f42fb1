// A call, whichever the kind of kernel: its device, its overlaps, its variant and its launch.
#include <algorithm>

#include "elementwise/source.hpp"
#include "runtime/gpus.hpp"

namespace epicycle::elementwise {
namespace {

constexpr double kSecondsPerElement = 1e-9;

int gpu_of(const Operands& operands, const Device& device) {
  std::size_t first = 0;
  std::optional<int> holder;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const Array* array = operands.array(k);
    if (array == nullptr) continue;
    if (!holder) first = k;
    require(array->gpu == holder.value_or(array->gpu), operands.name(), ": ",
            operands.parameter(first).name, " and ", operands.parameter(k).name,
            " are on different devices");
    holder = array->gpu;
  }
  const int gpu = gpu_for(operands.name().c_str(), device, {holder.value_or(kHost)});
  require(gpu == holder.value_or(gpu), operands.name(),
          ": a kernel runs where its arrays are, and these are on the host");
  return gpu;
}

bool overlap(const Array& a, const Array& b) {
  return a.data != nullptr && share_memory(extent_of(a), extent_of(b));
}

bool is_same_view(const Array& a, const Array& b) {
  return a.data == b.data && size_of(a.dtype) == size_of(b.dtype) && a.shape == b.shape &&
         a.strides == b.strides;
}

struct Overlaps {
  std::vector<int> to_copy;  ///< Inputs that an output could change before they are read.
  bool apart = true;         ///< Once those are copied.

  Overlaps(const Operands& operands, bool works_in_place) {
    const auto count = static_cast<int>(operands.size());
    for (int k = 0; k < count; ++k) {
      bool harmless = true;
      bool shared = false;
      for (int out = std::max(k + 1, operands.signature.inputs);
           out < count && operands.array(k) != nullptr; ++out) {
        if (!overlap(*operands.array(k), *operands.array(out))) continue;
        shared = true;
        harmless &=
            operands.parameter(k).output ||
            (works_in_place && operands.looped(k) != nullptr && operands.looped(out) != nullptr &&
             is_same_view(*operands.array(k), *operands.array(out)));
      }
      if (!harmless) to_copy.push_back(k);
      apart &= !(shared && harmless);
    }
  }
};

/// With its gaps and its alignment, so that its strides still hold.
Memory<std::byte> move_to_copy(Call& call, Array& array) {
  constexpr std::uintptr_t kAlignment = 16;
  const auto extent = extent_of(array);
  auto copy = call.allocate<std::byte>(static_cast<std::int64_t>(extent.size() + kAlignment));
  std::byte* start = copy.get() + reinterpret_cast<std::uintptr_t>(extent.data()) % kAlignment;
  call.copy(start, extent.data(), extent.size(), false);
  array.data = start + (static_cast<const std::byte*>(array.data) - extent.data());
  return copy;
}

std::unique_ptr<Compiler> compiler_for(const Declaration& declaration, int architecture) {
  if (architecture == 0) return host_compiler(declaration.options);
  if constexpr (kWithCuda) return gpu_compiler(declaration.options, architecture);
  throw DeviceError(gpu_census().why_none);
}

/// The line of the user's that a compiler's log first names, as `piece:3:` or `piece(3)`.
std::string first_line_blamed(const Kernel::Definition& definition, const std::string& log) {
  std::istringstream messages(log);
  for (std::string message; std::getline(messages, message);) {
    for (const auto& [name, code] : definition.pieces) {
      const std::size_t length = std::string_view(name).size();
      if (!message.starts_with(name) || message.size() <= length + 1) continue;
      const long number = std::strtol(message.c_str() + length + 1, nullptr, 10);
      std::istringstream lines(code);
      std::string line;
      for (long k = 0; k < number; ++k) std::getline(lines, line);
      if (number > 0)
        return describe(" at line ", number, " of ", name, ":\n\n    ",
                        line.substr(std::min(line.size(), line.find_first_not_of(" \t"))));
    }
  }
  return ":";
}

std::string binary_for(const Kernel::Definition& definition, const Compiler& compiler,
                       const std::string& source) {
  constexpr std::size_t kMostOfLog = 3000;
  try {
    return cached_binary(compiler, source);
  } catch (const CompileError& error) {
    const std::string log = error.what();
    const std::size_t end = log.find('\n', kMostOfLog);
    throw CompileError(describe(definition.signature.declaration.name, " does not compile",
                                first_line_blamed(definition, log), "\n\n", log.substr(0, end)));
  }
}

/// The host, like NumPy, aligns a complex number only as its parts.
int alignment_of(DType dtype, int gpu) {
  return size_of(dtype) / (gpu == kHost && dtype >= DType::complex64 ? 2 : 1);
}

int architecture_of(int gpu) {
  if (gpu == kHost) return 0;
  const auto own = std::ranges::find(gpu_census().usable, gpu, &Gpu::index);
  return 10 * own->major + own->minor;
}

}  // namespace

void Kernel::operator()(std::vector<Argument> arguments, const CallOptions& options) const {
  const Definition& definition = *definition_;
  Operands operands(definition.signature, std::move(arguments), options);
  int gpu = gpu_of(operands, options.execution.device);  // Before any output is allocated.
  const bool had_outputs = operands.arguments.size() == operands.size();
  definition.shape(operands, options);
  if (!had_outputs) gpu = gpu_of(operands, options.execution.device);
  const int architecture = architecture_of(gpu);
  const Overlaps overlaps(operands, definition.works_in_place());
  Job job;
  job.words.values.reserve(32);
  job.note(architecture);
  definition.plan(operands, options, gpu != kHost, overlaps.apart, job, nullptr);
  if (job.passes[0].items == 0) return;

  Call call(operands.name().c_str(), gpu, options.execution, kSecondsPerElement * job.elements);
  const Program& program = definition.programs.get(job.variant, [&] {
    Job again;
    std::string source;
    definition.plan(operands, options, gpu != kHost, overlaps.apart, again, &source);
    const auto compiler = compiler_for(definition.signature.declaration, architecture);
    return compiler->load(binary_for(definition, *compiler, source),
                          entry_name(definition.signature));
  });
  std::vector<Memory<std::byte>> copies;
  copies.reserve(overlaps.to_copy.size());
  for (const int k : overlaps.to_copy)
    copies.push_back(move_to_copy(call, std::get<Array>(operands.arguments[k])));
  std::vector<void*> pointers;
  pointers.reserve(operands.size());
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const Array* array = operands.array(k);
    if (array == nullptr) continue;
    require(reinterpret_cast<std::uintptr_t>(array->data) % alignment_of(array->dtype, gpu) == 0,
            operands.name(), ": ", operands.parameter(k).name, " is not aligned for its type");
    pointers.push_back(array->data);
  }
  const auto scratch =
      job.scratch_bytes > 0 ? call.allocate<std::byte>(job.scratch_bytes) : nullptr;
  for (const int pass : {0, 1}) {
    if (job.passes[pass].items > 0) program.run(call, job, pass, pointers, scratch.get());
  }
}

std::string Kernel::source(std::vector<Argument> arguments, const CallOptions& options,
                           int architecture) const {
  Operands operands(definition_->signature, std::move(arguments), options);
  CallOptions pretending = options;
  pretending.allocate = [](DType dtype, const Shape& shape) {
    return Array{nullptr, dtype, shape};
  };
  definition_->shape(operands, pretending);
  Job job;
  std::string text;
  definition_->plan(operands, options, architecture != 0,
                    Overlaps(operands, definition_->works_in_place()).apart, job, &text);
  return text;
}

void Kernel::compile(std::vector<Argument> arguments, const CallOptions& options,
                     int architecture) const {
  binary_for(*definition_, *compiler_for(definition_->signature.declaration, architecture),
             source(std::move(arguments), options, architecture));
}

int Kernel::inputs() const { return definition_->signature.inputs; }

int Kernel::outputs() const {
  return static_cast<int>(definition_->signature.parameters.size()) - inputs();
}

}  // namespace epicycle::elementwise
