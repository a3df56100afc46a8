#include "methods/auto/size_limit.hpp"

#include <algorithm>

#include "export/integer/header.hpp"
#include "export/writers.hpp"

namespace growmlp::automatic {
namespace {

size_t flash_in(const Model& model, NumberType type) {
  const exporting::Program program(model, type);
  return (exporting::is_integer(type) ? integer_footprint(exporting::IntegerNetwork(program))
                                      : float_footprint(program))
      .flash;
}

}  // namespace

size_t SizeLimit::flash_of(const Model& model) const { return flash_in(model, method_.flash_type); }

size_t SizeLimit::bytes_per_weight() const {
  return method_.flash_type == NumberType::float64   ? 9
         : method_.flash_type == NumberType::float32 ? 5
                                                     : 2;
}

bool SizeLimit::allows(const Model& model) const {
  return model.parameters() <= method_.max_parameters.value_or(SIZE_MAX) &&
         (!limits_flash() || flash_of(model) <= *method_.max_flash);
}

size_t SizeLimit::parameters() const {
  return std::min(method_.max_parameters.value_or(SIZE_MAX),
                  limits_flash() ? *method_.max_flash / bytes_per_weight() : SIZE_MAX);
}

size_t SizeLimit::parameters(const Model& model) const {
  const size_t given = method_.max_parameters.value_or(SIZE_MAX);
  if (!limits_flash()) return given;
  const size_t own = model.parameters();
  const size_t limit = *method_.max_flash;
  const size_t flash = flash_of(model);
  if (flash <= limit) return std::min(given, own + (limit - flash) / bytes_per_weight());
  // The code and the columns take their share, but that falls too as columns lose their weights.
  const size_t excess = (flash - limit + bytes_per_weight() - 1) / bytes_per_weight();
  const size_t least = std::min(parameters() / 4, own - 1 - own / 32);
  return std::min(
      {given, std::max(own - std::min(excess, own), least), std::max(2 * parameters(), least)});
}

}  // namespace growmlp::automatic
