#include "epicycle/curves.hpp"

#include "runtime/require.hpp"

namespace epicycle {

CurveBuffer& CurveBuffer::add(std::span<const double> time, std::span<const double> value,
                              std::span<const double> error, std::span<const std::int32_t> band) {
  require(value.size() == time.size(), "CurveBuffer: ", time.size(), " times but ", value.size(),
          " values");
  const auto check_optional = [&](const char* name, std::size_t held, std::size_t added) {
    const bool always = held == time_.size() && added == time.size();
    require(always || held + added == 0, "CurveBuffer: give ", name,
            " for every point of every curve, or for none; this curve has ", time.size(),
            " points and ", added, " ", name);
  };
  check_optional("errors", error_.size(), error.size());
  check_optional("bands", band_.size(), band.size());
  time_.insert(time_.end(), time.begin(), time.end());
  value_.insert(value_.end(), value.begin(), value.end());
  error_.insert(error_.end(), error.begin(), error.end());
  band_.insert(band_.end(), band.begin(), band.end());
  offsets_.push_back(std::ssize(time_));
  return *this;
}

const char* name_of(Status status) {
  constexpr const char* kNames[] = {"ok", "too few points", "constant", "no trials", "no peak"};
  return kNames[static_cast<int>(status)];
}

}  // namespace epicycle
