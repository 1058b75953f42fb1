#include "elementwise/signature.hpp"

#include <algorithm>
#include <cctype>
#include <iterator>

#include "runtime/require.hpp"

namespace epicycle::elementwise {
namespace {

bool is_identifier(const std::string& word) {
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !word.empty() && std::isdigit(static_cast<unsigned char>(word[0])) == 0 &&
         std::ranges::all_of(word, fits);
}

std::optional<DType> dtype_named(const std::string& word) {
  // NumPy's other names, in which float is float64.
  constexpr std::pair<const char*, DType> kAliases[] = {
      {"bool_", DType::boolean},     {"int", DType::int64},     {"long", DType::int64},
      {"intc", DType::int32},        {"uint", DType::uint64},   {"half", DType::float16},
      {"single", DType::float32},    {"float", DType::float64}, {"double", DType::float64},
      {"complex", DType::complex128}};
  for (const auto& [name, dtype] : kAliases) {
    if (word == name) return dtype;
  }
  for (int code = 0; code <= static_cast<int>(DType::complex128); ++code) {
    if (word == name_of(static_cast<DType>(code))) return static_cast<DType>(code);
  }
  return std::nullopt;
}

void parse(const std::string& list, bool outputs, const std::string& kernel,
           std::vector<Parameter>& parameters) {
  if (list.find_first_not_of(" \t\r\n") == std::string::npos) return;
  std::istringstream entries(list + ",");
  for (std::string entry; std::getline(entries, entry, ',');) {
    std::istringstream text(entry);
    const std::vector<std::string> words(std::istream_iterator<std::string>(text), {});
    const auto check = [&](bool holds, const auto&... why) {
      require(holds, kernel, ": in \"",
              entry.substr(std::min(entry.size(), entry.find_first_not_of(" \t\r\n"))),
              "\" of the ", outputs ? "outputs" : "inputs", ", ", why...);
    };
    check(words.size() == 2 || (words.size() == 3 && words[0] == "raw"),
          "a parameter is [raw] type name");
    Parameter parameter{words.back(), words.size() == 3, outputs};
    const std::string& name = parameter.name;
    const std::string& type = words[words.size() - 2];
    check(is_identifier(name), name, " is not a name");
    check(name != "i" && name[0] != '_', "i and names that start with _ are reserved");
    check(std::ranges::find(parameters, name, &Parameter::name) == parameters.end(), name,
          " is taken already");
    if (type.size() == 1 && std::isalpha(static_cast<unsigned char>(type[0])) != 0) {
      parameter.placeholder = type[0];
    } else {
      const auto dtype = dtype_named(type);
      check(dtype.has_value(), type, " is neither a dtype nor one letter");
      parameter.dtype = dtype.value_or(DType{});
    }
    parameters.push_back(parameter);
  }
}

}  // namespace

Signature::Signature(const Declaration& declared) : declaration(declared) {
  require(is_identifier(declared.name), "a kernel's name must be an identifier, not \"",
          declared.name, "\"");
  parse(declared.in, false, declared.name, parameters);
  inputs = static_cast<int>(parameters.size());
  parse(declared.out, true, declared.name, parameters);
}

Placeholders Signature::bind(std::span<const Argument> arguments, const Placeholders& asked) const {
  const std::string& kernel = declaration.name;
  Placeholders bound;
  std::vector<const char*> binders;
  const auto bind_one = [&](char letter, DType dtype, const char* binder) {
    const auto known = std::ranges::find(bound, letter, &Placeholders::value_type::first);
    if (known == bound.end()) {
      bound.emplace_back(letter, dtype);
      binders.push_back(binder);
    } else if (known->second != dtype) {
      require(false, kernel, ": ", letter, " is ", name_of(known->second), " by ",
              binders[known - bound.begin()], ", but ", name_of(dtype), " by ", binder);
    }
  };
  for (auto [letter, dtype] : asked) {
    for (std::size_t k = 0; letter == 0 && k < parameters.size(); ++k)
      letter = parameters[(inputs + k) % parameters.size()].placeholder;
    require(letter != 0, kernel, ": there is no placeholder for dtype to bind");
    require(std::isalpha(static_cast<unsigned char>(letter)) != 0, kernel,
            ": a placeholder is one letter");
    bind_one(letter, dtype, "dtype");
  }
  for (std::size_t step = 0; step < arguments.size(); ++step) {
    const std::size_t k = (inputs + step) % arguments.size();
    const Parameter& parameter = parameters[k];
    const auto* array = std::get_if<Array>(&arguments[k]);
    require(array != nullptr || !(parameter.output || parameter.raw), kernel, ": ", parameter.name,
            " must be an array");
    if (array == nullptr) continue;
    if (parameter.placeholder != 0)
      bind_one(parameter.placeholder, array->dtype, parameter.name.c_str());
    require(parameter.placeholder != 0 || array->dtype == parameter.dtype, kernel, ": ",
            parameter.name, " is declared ", name_of(parameter.dtype), ", but is ",
            name_of(array->dtype));
  }
  for (const Parameter& parameter : parameters) {
    require(parameter.placeholder == 0 || std::ranges::count(bound, parameter.placeholder,
                                                             &Placeholders::value_type::first) > 0,
            kernel, ": no array tells the type ", parameter.placeholder, " of ", parameter.name,
            "; give it with dtype");
  }
  return bound;
}

DType Signature::type_of(const Parameter& parameter, const Placeholders& bound) {
  if (parameter.placeholder == 0) return parameter.dtype;
  return std::ranges::find(bound, parameter.placeholder, &Placeholders::value_type::first)->second;
}

}  // namespace epicycle::elementwise
