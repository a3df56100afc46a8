#include "frontend/wording.hpp"

#include <fmt/format.h>

#include "engine/losses.hpp"
#include "features/conforming.hpp"
#include "support/text.hpp"

namespace growmlp {

std::string describe_targets(const Schema& schema) {
  std::string text = quote_all(schema.target_columns());
  if (schema.task == Task::classify) text += fmt::format(", in {} classes", schema.classes.size());
  if (schema.exposure) text += fmt::format(", as a rate times {}", quote(schema.exposure->name));
  if (schema.loss != Loss::squared) text += ", by --loss " + name_of(schema.loss);
  return text;
}

std::string loss_name(const Schema& schema) {
  return schema.task == Task::regress ? name_of(schema.loss) : std::string(loss_of(schema).name);
}

std::string describe_loss(const Schema& schema, double loss) {
  return fmt::format("{} {:.5g}", loss_of(schema).loss_name, loss);
}

std::string describe_threshold(const Model& model) {
  return fmt::format("{} where its probability is above {:.4g}", quote(model.schema.classes[1]),
                     model.threshold);
}

bool reads_as_number(std::string_view text) { return parse_number(text).has_value(); }

std::string describe_windows(const Model& model) {
  const Windowing& windowing = model.schema.windowing.value();
  return fmt::format("{} features of {} samples of {}{}", model.schema.input_columns().size(),
                     windowing.length, quote_all(needed_columns(model.schema)),
                     windowing.step ? fmt::format(", every {} samples", *windowing.step) : "");
}

}  // namespace growmlp
