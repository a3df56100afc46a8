#include "frontend/growth_steps.hpp"

#include <algorithm>

#include "features/matching.hpp"
#include "methods/calibration.hpp"
#include "methods/checks.hpp"
#include "optim/learners.hpp"
#include "validation/parts.hpp"

namespace growmlp {

GrowthSteps::GrowthSteps(const Table& table, const Roles& roles, const Options& options,
                         const Hardware& hardware, const WarningHandler& warn)
    : options_(options),
      hardware_(hardware),
      schema_(infer_schema(table, roles, warn)),
      table_(rows_with_targets(schema_, conformed(schema_, table))),
      rows_(hold_out(encode(schema_, table_), schema_.task, options.validation_share,
                     Random(options.seed).fork("parts"))),
      fold_(centred_fold(rows_, schema_.task, all_parts_but(kHeldOutPart))),
      backend_(open_backend(hardware)),
      engine_(backend_->load(rows_, nullptr)),
      bench_{rows_, *engine_, hardware.thread_count()},
      random_(options.seed) {
  require_not_negative(options.decay, "--decay");
}

void GrowthSteps::require_own(const Learner& learner) const {
  if (learner.fold != &fold_) throw InputError("This layer comes from another growth.");
}

Learner GrowthSteps::measured(Learner learner) {
  measure(bench_, {&learner, 1});
  return learner;
}

Learner GrowthSteps::start() {
  const Architecture shape(rows_.inputs(), {options_.layer, {rows_.targets(), Activation::linear}});
  return measured(
      {Network(shape), &fold_, {std::max(options_.decay, kLeastRidge), options_.decay}});
}

std::vector<std::pair<std::vector<double>, double>> GrowthSteps::screen(
    const Learner& parent, const Candidates& candidates, size_t keep) {
  require_own(parent);
  require_positive(candidates.shortest, "--shortest");
  require(candidates.shortest <= candidates.longest, "--shortest", "cannot exceed --longest");
  std::vector<double> units;
  for (size_t k = 0; k < candidates.count; ++k) {
    std::ranges::copy(draw_unit(rows_, parent.network, candidates, random_),
                      std::back_inserter(units));
  }
  std::vector<std::pair<std::vector<double>, double>> best;
  for (const auto& [index, gain] :
       engine_->screen(parent.network.shape, members_to_read({&parent, 1}), units, keep)) {
    const auto unit = std::span(units).subspan(index * (units.size() / candidates.count),
                                               units.size() / candidates.count);
    best.emplace_back(std::vector(unit.begin(), unit.end()), gain);
  }
  return best;
}

Learner GrowthSteps::add(const Learner& parent, std::span<const double> unit) {
  require_own(parent);
  const size_t width = parent.network.shape.hidden().back().width;
  if (unit.size() != width)
    throw InputError("A new unit needs a bias and " + std::to_string(width - 1) + " weights.");
  return measured({with_unit(parent.network, unit), parent.fold, parent.penalties});
}

std::vector<Learner> GrowthSteps::train(std::vector<Learner> learners, Training training) {
  for (const Learner& learner : learners) require_own(learner);
  for (auto first = learners.begin(); first != learners.end();) {
    const Architecture shape = first->network.shape;
    const auto end = std::stable_partition(
        first, learners.end(), [&](const Learner& each) { return each.network.shape == shape; });
    training.random = Random(random_.below(SIZE_MAX));
    growmlp::train(bench_, {first, end}, training);
    first = end;
  }
  std::ranges::stable_sort(learners, {}, [](const Learner& each) { return rank_of(each.losses); });
  return learners;
}

std::vector<Learner> GrowthSteps::drop_units(const Learner& parent, size_t children) {
  require_own(parent);
  std::vector<Learner> smaller = drop_cheapest_units(
      bench_, parent, std::min(children, parent.network.shape.hidden().back().units));
  for (Learner& learner : smaller) learner = measured(std::move(learner));
  return smaller;
}

std::vector<Learner> GrowthSteps::drop_weights(const Learner& parent, size_t children) {
  require_own(parent);
  return drop_cheapest_weights(bench_, parent, children);
}

std::optional<double> GrowthSteps::held_out_criterion(const Learner& learner) const {
  if (fold_.held_out_weight == 0) return std::nullopt;
  const size_t perfect =
      schema_.task == Task::classify ? schema_.classes.size() - 1 : rows_.targets();
  return static_cast<double>(perfect) - learner.losses.held_out;
}

Model GrowthSteps::model(const Learner& learner) const {
  require_own(learner);
  Model model{schema_, decoded(learner)};
  if (schema_.task == Task::regress) return model;
  // A single score stands for the second class, which wins above one half.
  if (rows_.targets() == 1) model.network.unit(1, 0)[0] -= 0.5;
  const FitOptions options{.hardware = hardware_};
  model.inverse_temperature =
      fit_inverse_temperature({table_, schema_, rows_, *backend_, options}, model.network);
  return model;
}

}  // namespace growmlp
