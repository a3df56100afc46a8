#include "engine/losses.hpp"

#include <algorithm>

#include "growmlp/model.hpp"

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

constexpr LossEntry kClassLoss{.name = "cross-entropy",
                               .error_name = "misclassified",
                               .objective = Objective::cross_entropy,
                               .link = Link::softmax,
                               .best_constant = prior_logits};

constexpr std::array kRegressionLosses{
    LossEntry{.name = "squared", .error_name = "RMSE", .best_constant = target_means},
    LossEntry{.name = "relative",
              .error_name = "relative RMSE",
              .logarithmic = true,
              .best_constant = target_means},
};

/// The largest logit, and the sum of the exponentials of all of them less that one.
std::pair<double, double> softmax_terms(std::span<const double> logits) {
  const bool binary = logits.size() == 1;
  const double top = binary ? std::max(logits[0], 0.0) : std::ranges::max(logits);
  double total = binary ? std::exp(-top) : 0;
  for (const double logit : logits) total += std::exp(logit - top);
  return {top, total};
}

template <class Formula>
double loss_of_row(Formula /*formula*/, std::span<const double> outputs,
                   std::span<const double> targets) {
  double loss = 0;
  for (size_t c = 0; c < outputs.size(); ++c)
    loss += Formula::template value<ScalarMath>(outputs[c], targets[c]);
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

std::span<const LossEntry> regression_losses() { return kRegressionLosses; }

const LossEntry& loss_of(const Schema& schema) {
  if (schema.task == Task::classify) return kClassLoss;
  return kRegressionLosses.at(static_cast<size_t>(schema.loss));
}

void to_probabilities(std::span<double> logits) {
  const auto [top, total] = softmax_terms(logits);
  for (double& value : logits) value = std::exp(value - top) / total;
}

}  // namespace growmlp
