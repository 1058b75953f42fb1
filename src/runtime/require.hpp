#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace epicycle {

template <class... Parts>
std::string describe(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text.precision(12);
  (text << ... << parts);
  return text.str();
}

/// Throws std::invalid_argument unless `condition` holds. By convention a message starts with the
/// function or type, and gives the value expected and the value received.
template <class... Parts>
void require(bool condition, const Parts&... message) {
  if (!condition) throw std::invalid_argument(describe(message...));
}

}  // namespace epicycle
