// An entry is a checksum, the key in full and the binary. It appears by one rename, so processes
// need no lock, and one that is damaged or is another key's is simply compiled again.
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "elementwise/programs.hpp"
#include "runtime/require.hpp"

namespace epicycle::elementwise {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kDigits = 16;

/// FNV-1a, in hexadecimal.
std::string digest(std::string_view bytes) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001B3;
  std::string text;
  for (std::size_t i = 0; i < kDigits; ++i, hash >>= 4) text += "0123456789abcdef"[hash % 16];
  return text;
}

/// Empty if there is nowhere.
fs::path cache_folder() {
  for (const auto& [variable, below] :
       {std::pair("EPICYCLE_CACHE_DIR", "."), std::pair("XDG_CACHE_HOME", "epicycle"),
        std::pair("HOME", ".cache/epicycle")}) {
    const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
    if (value != nullptr && *value != 0) return fs::path(value) / below;
  }
  return {};
}

std::optional<std::string> read(const fs::path& path, const std::string& key) {
  const std::string entry = describe(std::ifstream(path, std::ios::binary).rdbuf());
  const std::string_view contents = std::string_view(entry).substr(std::min(kDigits, entry.size()));
  if (!entry.starts_with(digest(contents)) || !contents.starts_with(key)) return std::nullopt;
  return std::string(contents.substr(key.size()));
}

/// A cache that cannot be written to only costs time.
void write(const fs::path& path, const std::string& contents) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  std::string draft = path.string() + ".XXXXXX";
  const int file = mkstemp(draft.data());
  if (file < 0) return;
  close(file);
  if ((std::ofstream(draft, std::ios::binary) << digest(contents) << contents).flush())
    fs::rename(draft, path, ignored);
  fs::remove(draft, ignored);
}

}  // namespace

bool is_standard(const std::string& option) {
  return option.starts_with("-std=") || option.starts_with("--std=");
}

std::string standard_in(const std::vector<std::string>& options) {
  const bool later = std::ranges::any_of(options, [](const std::string& option) {
    return is_standard(option) && option.find("++2") != std::string::npos;
  });
  return later ? "-std=c++20" : "-std=c++17";
}

std::string cached_binary(const Compiler& compiler, const std::string& source) {
  // The key cannot see into the user's own headers, which may have changed.
  const bool has_headers = source.find("#include", source.find("#line")) != std::string::npos;
  const fs::path folder = cache_folder();
  if (has_headers || folder.empty()) return compiler.compile(source);
  const std::string key = compiler.identity() + '\0' + source + '\0';
  const fs::path path = folder / digest(key);
  if (auto known = read(path, key)) return *std::move(known);
  std::string binary = compiler.compile(source);
  write(path, key + binary);
  return binary;
}

}  // namespace epicycle::elementwise
