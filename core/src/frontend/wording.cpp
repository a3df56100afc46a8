#include "frontend/wording.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace growmlp {

std::string describe_targets(const Schema& schema) {
  std::string text = quote_all(schema.target_columns());
  if (schema.task == Task::classify) text += fmt::format(", in {} classes", schema.classes.size());
  return text;
}

bool reads_as_number(std::string_view text) { return parse_number(text).has_value(); }

}  // namespace growmlp
