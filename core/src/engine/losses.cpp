#include "engine/losses.hpp"

#include <algorithm>

#include "engine/tile_reader.hpp"
#include "growmlp/model.hpp"

#include "support/read_double.hpp"

namespace growmlp {
namespace {

std::vector<double> target_means(const RowSource& rows) {
  return centred_fold(rows, Task::regress).offsets;
}

/// Each class gets one more row's share, so that an absent one has a finite logit.
std::vector<double> prior_logits(const RowSource& rows) {
  std::vector<double> shares = target_means(rows);
  const double least = 1 / static_cast<double>(rows.rows() + 1);
  const bool binary = shares.size() == 1;
  for (double& share : shares)
    share = std::log(share + least) - (binary ? std::log(1 - share + least) : 0);
  return shares;
}

std::vector<double> target_quantiles(const RowSource& rows, double share) {
  std::vector<std::vector<std::pair<double, double>>> columns(rows.targets());
  for_each_row(rows, [&](auto, auto targets, double weight, size_t) {
    for (size_t c = 0; c < targets.size(); ++c) columns[c].emplace_back(targets[c], weight);
  });
  std::vector<double> quantiles;
  quantiles.reserve(columns.size());
  for (auto& column : columns) quantiles.push_back(weighted_quantile(std::move(column), share));
  return quantiles;
}

/// The largest logit, and the sum of the exponentials of all of them less that one.
std::pair<double, double> softmax_terms(std::span<const double> logits) {
  const bool binary = logits.size() == 1;
  const double top = binary ? std::max(logits[0], 0.0) : std::ranges::max(logits);
  double total = binary ? std::exp(-top) : 0;
  for (const double logit : logits) total += std::exp(logit - top);
  return {top, total};
}

template <class Formula>
double loss_of_row(Formula formula, std::span<const double> outputs,
                   std::span<const double> targets) {
  double loss = 0;
  for (size_t c = 0; c < outputs.size(); ++c)
    loss += formula.template value<ScalarMath>(outputs[c], targets[c]);
  return loss;
}

double loss_of_row(CrossEntropy /*formula*/, std::span<const double> logits,
                   std::span<const double> targets) {
  double loss = 0;
  for (size_t c = 0; c < logits.size(); ++c) loss += -targets[c] * logits[c];
  const auto [top, total] = softmax_terms(logits);
  return loss + (top + std::log(total));
}

}  // namespace

std::vector<double> LossEntry::best_constant(const RowSource& rows) const {
  if (link == Link::softmax) return prior_logits(rows);
  if (predicts_quantile()) return target_quantiles(rows, objective.parameter);
  std::vector<double> means = target_means(rows);
  // A sample may hold nothing but zeros.
  const double least = 0.1 / static_cast<double>(rows.rows() + 1);
  for (double& mean : means)
    mean = link == Link::exponential ? std::log(std::max(mean, least)) : mean;
  return means;
}

double LossEntry::row_loss(std::span<const double> outputs, std::span<const double> targets) const {
  return with_formula(objective,
                      [&](auto formula) { return loss_of_row(formula, outputs, targets); });
}

std::vector<double> LossEntry::answers(std::vector<double> outputs, size_t width) const {
  switch (link) {
    case Link::identity: break;
    case Link::exponential:
      for (double& output : outputs) output = std::exp(output);
      break;
    case Link::softmax:
      for (size_t first = 0; first < outputs.size(); first += width)
        to_probabilities(std::span(outputs).subspan(first, width));
  }
  return outputs;
}

LossEntry entry_of(Loss loss) {
  switch (loss.kind) {
    case Loss::relative:
      return {.name = "relative",
              .error_name = "relative RMSE",
              .loss_name = "squared error of logarithms",
              .logarithmic = true};
    case Loss::absolute:
      return {.name = "absolute",
              .loss_name = "absolute error",
              .objective = {Objective::pinball, 0.5},
              .degree = 1};
    case Loss::poisson:
      return {.name = "poisson",
              .loss_name = "Poisson deviance",
              .objective = Objective::poisson,
              .link = Link::exponential,
              .degree = 1};
    case Loss::tweedie:
      return {.name = "tweedie",
              .loss_name = "Tweedie deviance",
              .objective = {Objective::tweedie, loss.parameter},
              .link = Link::exponential,
              .degree = 2 - loss.parameter};
    case Loss::quantile:
      return {.name = "quantile",
              .loss_name = "pinball loss",
              .objective = {Objective::pinball, loss.parameter},
              .degree = 1,
              .usual_factor = 0.5};
    case Loss::squared: return {.name = "squared"};
  }
  return {};
}

LossEntry loss_of(const Schema& schema) {
  if (schema.task == Task::regress) return entry_of(schema.loss);
  return {.name = "cross-entropy",
          .error_name = "misclassified",
          .objective = Objective::cross_entropy,
          .link = Link::softmax};
}

std::string name_of(Loss loss) {
  std::string name(entry_of(loss).name);
  if (loss == Loss(loss.kind) && loss.kind != Loss::quantile) return name;
  std::array<char, 32> digits{};
  return name + ':' +
         std::string(
             digits.data(),
             std::to_chars(digits.data(), digits.data() + digits.size(), loss.parameter).ptr);
}

std::optional<Loss> loss_named(std::string_view text) {
  const std::string_view name = text.substr(0, text.find(':'));
  Loss loss;
  while (entry_of(loss).name != name) {
    if (loss.kind == Loss::quantile) return std::nullopt;
    loss = static_cast<Loss::Kind>(loss.kind + 1);
  }
  if (name == text) return loss.kind == Loss::quantile ? std::nullopt : std::optional(loss);
  // A parameter lies within a half of its usual value.
  const double usual = loss.parameter;
  loss.parameter = read_double(text.substr(name.size() + 1)).value_or(NAN);
  return usual > 0 && std::abs(loss.parameter - usual) < 0.5 ? std::optional(loss) : std::nullopt;
}

double weighted_quantile(std::vector<std::pair<double, double>> values, double share) {
  std::erase_if(values, [](const auto& each) { return std::isnan(each.first); });
  std::ranges::sort(values);
  double left = 0;
  for (const auto& [value, weight] : values) left += share * weight;
  for (const auto& [value, weight] : values) {
    left -= weight;
    if (left <= 0) return value;
  }
  return values.empty() ? 0 : values.back().first;
}

void to_probabilities(std::span<double> logits) {
  const auto [top, total] = softmax_terms(logits);
  for (double& value : logits) value = std::exp(value - top) / total;
}

}  // namespace growmlp
