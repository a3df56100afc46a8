#include "methods/auto/screen/level_rows.hpp"

#include <numeric>

#include "engine/tile_reader.hpp"

namespace growmlp::automatic {
namespace {

/// A scaled input is cut into this many steps, each half a deviation wide.
constexpr size_t kSteps = 12;

std::uint32_t step_of(double input) {
  return static_cast<std::uint32_t>(std::clamp(2 * input + kSteps / 2.0, 0.0, kSteps - 1.0));
}

/// The other inputs and the levels of some rows, for a model that has a line and steps for each
/// input.
struct Backdrop {
  std::vector<size_t> rows{};
  std::vector<std::vector<float>> inputs;
  std::vector<std::vector<std::uint32_t>> steps{inputs.size()};

  template <class Values>
  Values of_rows(const Values& all) const {
    Values own;
    own.reserve(rows.size());
    for (const size_t row : rows) own.push_back(all[row]);
    return own;
  }
};

std::vector<std::uint32_t> codes_of(const Schema& schema, const Variable& input,
                                    const Table& table) {
  Schema alone = schema;
  alone.inputs = {input};
  const InputGroup group = std::move(group_inputs(alone, table)[0]);
  std::vector<std::uint32_t> codes(table.rows());
  table.cells().for_each(group.column, [&](size_t row, Cell cell) {
    codes[row] = std::min(group.level_of(cell), input.table->levels.size() - 1);
  });
  return codes;
}

}  // namespace

LevelRows::LevelRows(const Context& context, const Plan& plan)
    : logistic(plan.schema.classes.size() == 2) {
  const LevelSettings& settings = context.settings.levels;
  const Table& table = plan.table;
  Schema others = plan.schema;
  std::erase_if(others.inputs, [&](const Variable& input) {
    if (input.table) columns.push_back({input, codes_of(plan.schema, input, table)});
    return input.table != nullptr;
  });
  // Effects that were fitted to each row's own noise would carry it into the levels.
  if (others.inputs.size() >
      std::min(table.rows() / settings.rows_per_other_input, settings.most_other_inputs))
    others.inputs.clear();
  const TableRows rows(
      others, table, TableRows::Targets::read,
      weighting_of(others, {table}, context.method.weights, context.method.balanced));

  targets.resize(std::min(rows.targets(), settings.most_effects));
  std::vector<double> mixture(targets.size() * rows.targets());
  Random random = context.random("levels");
  for (size_t i = 0; i < mixture.size(); ++i) {
    mixture[i] = targets.size() < rows.targets()            ? random.normal()
                 : i / rows.targets() == i % rows.targets() ? 1
                                                            : 0;
  }
  Backdrop backdrop{.inputs = std::vector<std::vector<float>>(rows.inputs())};
  const double share = static_cast<double>(plan.split.rows()) / static_cast<double>(table.rows());
  for_each_row(rows, [&](auto inputs, auto own, double weight, size_t) {
    for (size_t c = 0; c < targets.size(); ++c) {
      targets[c].push_back(static_cast<float>(
          std::inner_product(own.begin(), own.end(), &mixture[c * own.size()], 0.0)));
    }
    weights.push_back(static_cast<float>(weight));
    if (plan.streams && random.uniform() >= share) return;
    backdrop.rows.push_back(weights.size() - 1);
    for (size_t k = 0; k < inputs.size(); ++k) {
      backdrop.inputs[k].push_back(static_cast<float>(inputs[k]));
      backdrop.steps[k].push_back(step_of(inputs[k]));
    }
  });
  offsets.assign(targets.size(), std::vector<double>(table.rows()));
  if (rows.inputs() == 0) return;

  const std::vector<std::uint32_t> one_level(backdrop.rows.size());
  std::vector<LevelTerm> terms;
  for (size_t k = 0; k < rows.inputs(); ++k) {
    terms.push_back({one_level, 1, backdrop.inputs[k]});
    terms.push_back({backdrop.steps[k], kSteps});
  }
  std::vector<std::vector<std::uint32_t>> codes;
  for (const LookedUpColumn& column : columns)
    terms.push_back({codes.emplace_back(backdrop.of_rows(column.codes)), column.levels()});
  std::vector<AdditiveFit> fits;
  fits.reserve(targets.size());
  for (const std::vector<float>& target : targets) {
    fits.push_back(fit_level_effects(terms, backdrop.of_rows(target), backdrop.of_rows(weights),
                                     std::vector<double>(backdrop.rows.size()), logistic));
  }
  std::vector<std::vector<std::vector<double>>> directions;
  for (size_t j = 0; j < columns.size(); ++j) {
    directions.push_back(varying_slopes(terms[2 * rows.inputs() + j], backdrop.inputs,
                                        fits[0].residuals, settings.most_slopes));
    columns[j].factors.resize(directions[j].size());
  }
  size_t row = 0;
  for_each_row(rows, [&](auto inputs, auto, double, size_t) {
    for (size_t c = 0; c < fits.size(); ++c) {
      for (size_t k = 0; k < inputs.size(); ++k) {
        offsets[c][row] += fits[c].terms[2 * k].effects[0] * inputs[k] +
                           fits[c].terms[2 * k + 1].effects[step_of(inputs[k])];
      }
    }
    for (size_t j = 0; j < columns.size(); ++j) {
      for (size_t s = 0; s < directions[j].size(); ++s) {
        columns[j].factors[s].push_back(static_cast<float>(
            std::inner_product(inputs.begin(), inputs.end(), directions[j][s].begin(), 0.0)));
      }
    }
    ++row;
  });
}

LevelShares::LevelShares(const Context& context, const Plan& plan) : of_row(plan.table.rows()) {
  constexpr size_t kShares = 5;
  const Table& table = plan.table;
  const Split& split = plan.split;
  if (split.validation == Validation::later_rows) {
    // A period learns from the earlier ones. The earliest has none, so its stretches learn from
    // each other.
    const size_t periods = split.folds.size();
    const size_t length = split.parts[0].table.rows() * table.rows() / split.rows();
    const size_t earliest = table.rows() - periods * length;
    for (size_t row = 0; row < table.rows(); ++row) {
      of_row[row] =
          row < earliest ? periods + row * kShares / earliest : (table.rows() - 1 - row) / length;
    }
    for (size_t share = 0; share < periods + kShares; ++share)
      sources.push_back(kAllParts << std::min(share, periods) & ~(1U << share));
    return;
  }
  for (size_t share = 0; share <= kShares; ++share) sources.push_back(~(1U << share));
  const size_t first = plan.streams ? 1 : 0;
  const std::vector<size_t> dealt = deal_into_folds(plan.schema, table, plan.dependence,
                                                    kShares - first, context.random("shares"));
  for (size_t row = 0; row < table.rows(); ++row)
    of_row[row] = std::min(first + dealt[row], kShares);
  if (split.validation == Validation::given) return;

  // By stored row: one more than the part that holds it out, or zero.
  std::vector<std::uint8_t> parts;
  if (plan.streams) {
    for (const bool held : rows_held_out(split, table)) parts.push_back(held ? 1 : 0);
  }
  for (size_t part = 0; part < split.folds.size() && !plan.streams; ++part) {
    const Table& own = split.parts[part].table;
    own.cells().stored_rows().for_each(0, own.rows(), [&](size_t stored, size_t count) {
      parts.resize(std::max(parts.size(), stored + count));
      std::fill_n(&parts[stored], count, part + 1);
    });
  }
  std::uint8_t* share = of_row.data();
  table.cells().stored_rows().for_each(0, table.rows(), [&](size_t stored, size_t count) {
    for (size_t row = stored; row < stored + count; ++row, ++share) {
      if (row < parts.size() && parts[row] > 0) *share = parts[row] - 1;
    }
  });
}

}  // namespace growmlp::automatic
