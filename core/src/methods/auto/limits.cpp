#include "methods/auto/limits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "export/integer/header.hpp"
#include "export/writers.hpp"
#include "features/exposure.hpp"
#include "growmlp/error.hpp"
#include "methods/auto/candidate.hpp"
#include "trust/monotone.hpp"

namespace growmlp::automatic {

size_t Limits::flash_of(Model model) const {
  // What the finished model will have too.
  model = with_exposure_input(std::move(model));
  if (method_.threshold) model.threshold = 0.25;
  const exporting::Program program(model, method_.flash_type);
  if (!exporting::is_integer(method_.flash_type)) return float_footprint(program).flash;
  try {
    return integer_footprint(exporting::IntegerNetwork(program)).flash;
  } catch (const InputError&) {
    // Integers cannot hold its weights, so it fits no flash.
    return SIZE_MAX / 2;
  }
}

size_t Limits::bytes_per_weight() const {
  return method_.flash_type == NumberType::float64   ? 9
         : method_.flash_type == NumberType::float32 ? 5
                                                     : 2;
}

Admission Limits::admit(const Model& model) const {
  if (!is_monotone(model)) return Admission::not_monotone;
  if (Candidate::hidden_units(model.network.shape) > units_) return Admission::too_many_units;
  const bool fits = model.parameters() <= method_.max_parameters.value_or(SIZE_MAX) &&
                    (!limits_flash() || flash_of(model) <= *method_.max_flash);
  return fits ? Admission::admitted : Admission::too_large;
}

void Limits::require_room_for_constant(const Model& constant) const {
  if (admits(constant)) return;
  throw InputError(fmt::format("--max-flash must be at least {}, which even a constant takes.",
                               flash_of(constant)));
}

size_t Limits::parameters() const {
  return std::min(method_.max_parameters.value_or(SIZE_MAX),
                  limits_flash() ? *method_.max_flash / bytes_per_weight() : SIZE_MAX);
}

size_t Limits::parameters(const Model& model) const {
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
