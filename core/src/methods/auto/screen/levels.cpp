#include "methods/auto/screen/levels.hpp"

#include <numeric>

#include "engine/threads.hpp"
#include "methods/auto/screen/level_rows.hpp"
#include "validation/counters.hpp"

namespace growmlp::automatic {
namespace {

/// What some rows teach of a column's levels.
struct Learned {
  /// Its effects, its slopes, and last how common each level is.
  std::vector<std::vector<double>> numbers{};
  std::vector<double> worths{};
};

/// For each column, from the shares in `sources`.
std::vector<Learned> learn(const LevelRows& rows, const LevelShares& shares,
                           std::uint32_t sources) {
  std::vector<float> weights = rows.weights;
  for (size_t row = 0; row < weights.size(); ++row)
    weights[row] *= static_cast<float>((sources >> shares.of_row[row]) & 1U);
  std::vector<Learned> all(rows.columns.size());
  for (size_t c = 0; c < rows.targets.size(); ++c) {
    std::vector<LevelTerm> terms;
    std::vector<Learned*> owners;
    for (size_t j = 0; j < all.size(); ++j) {
      const LookedUpColumn& column = rows.columns[j];
      terms.push_back({column.codes, column.levels()});
      for (size_t s = 0; s < column.factors.size() && c == 0; ++s)
        terms.push_back({column.codes, column.levels(), column.factors[s]});
      owners.resize(terms.size(), &all[j]);
    }
    AdditiveFit fit =
        fit_level_effects(terms, rows.targets[c], weights, rows.offsets[c], rows.logistic);
    for (size_t t = 0; t < terms.size(); ++t) {
      std::vector<double>& worths = owners[t]->worths;
      worths.resize(terms[t].levels);
      std::ranges::transform(worths, fit.terms[t].worths, worths.begin(), std::plus{});
      owners[t]->numbers.push_back(std::move(fit.terms[t].effects));
    }
  }
  const auto seen = static_cast<double>(weights.size() - std::ranges::count(weights, 0.0F));
  for (size_t j = 0; j < all.size(); ++j) {
    std::vector<double>& counts = all[j].numbers.emplace_back(rows.columns[j].levels());
    for (size_t row = 0; row < weights.size(); ++row) {
      if (weights[row] > 0)
        counts[rows.columns[j].codes[row]] += static_cast<double>(weights.size()) / seen;
    }
    for (double& count : counts) count = std::log1p(count);
  }
  return all;
}

/// The mean over the rows, and the mean square.
std::pair<double, double> moments_by_row(std::span<const double> numbers,
                                         std::span<const std::uint32_t> codes) {
  std::pair<double, double> moments;
  for (const std::uint32_t code : codes) {
    moments.first += numbers[code] / static_cast<double>(codes.size());
    moments.second += numbers[code] * numbers[code] / static_cast<double>(codes.size());
  }
  return moments;
}

/// What each of a level's numbers must be worth, for all the tables to have at most so many.
double price_within(std::span<const Learned> all, size_t most_numbers, double least) {
  std::vector<std::pair<double, size_t>> levels;
  for (const Learned& own : all) {
    for (const double worth : own.worths)
      levels.emplace_back(worth / static_cast<double>(own.numbers.size()), own.numbers.size());
  }
  std::ranges::sort(levels, std::greater{});
  size_t count = 0;
  for (const auto& [worth, numbers] : levels) {
    count += numbers;
    if (count > most_numbers) return std::max(worth, least);
  }
  return least;
}

/// Keeps so many numbers, and gives zeros to the levels that are not worth their price.
void cut(Learned& own, size_t numbers, double price) {
  own.numbers.resize(numbers);
  for (size_t level = 0; level < own.worths.size(); ++level) {
    if (own.worths[level] > price * static_cast<double>(numbers)) continue;
    own.worths[level] = 0;
    for (std::vector<double>& values : own.numbers) values[level] = 0;
  }
}

std::shared_ptr<const LevelTable> table_of(const Learned& own, std::span<const std::string> levels,
                                           std::span<const double> scales) {
  LevelTable table{{}, std::vector<std::vector<double>>(scales.size())};
  for (size_t level = 0; level < levels.size(); ++level) {
    if (own.worths[level] == 0) continue;
    table.levels.push_back(levels[level]);
    for (size_t k = 0; k < scales.size(); ++k)
      table.numbers[k].push_back(own.numbers[k][level] * scales[k]);
  }
  for (size_t level = 0; level < levels.size(); ++level) {
    if (own.worths[level] == 0) table.levels.push_back(levels[level]);
  }
  return std::make_shared<const LevelTable>(std::move(table));
}

/// A column that has `number(row)` for each of the table's rows.
Column derived_column(const Table& table, const std::function<double(size_t)>& number) {
  std::vector<float> values;
  size_t row = 0;
  table.cells().stored_rows().for_each(0, table.rows(), [&](size_t first, size_t count) {
    values.resize(std::max(values.size(), first + count));
    for (float& value : std::span(values).subspan(first, count))
      value = static_cast<float>(number(row++));
  });
  return column_of(std::move(values), Column::Type::float32);
}

/// Gives each of the plan's selections of rows the columns of `cells`.
void adopt(Plan& plan, const Cells& cells) {
  const auto renew = [&](Table& table) { table = cells.with_rows(table.cells().stored_rows()); };
  renew(plan.table);
  if (plan.calibration) renew(plan.calibration->table);
  // Given rows are of another table, and look their levels up as new ones do.
  const size_t first = plan.split.validation == Validation::given ? 1 : 0;
  for (Split* split : {&plan.split, &plan.growth_split}) {
    for (Part& part : std::span(split->parts).subspan(first)) renew(part.table);
  }
}

}  // namespace

Plan with_level_tables(const Context& context, Plan plan) {
  if (std::ranges::count(plan.schema.inputs, Variable::Kind::looked_up, &Variable::kind) == 0)
    return plan;
  const LevelSettings& settings = context.settings.levels;
  const LevelRows rows(context, plan);
  const LevelShares shares(context, plan);
  // One for each share, and last from all the rows.
  std::vector<std::vector<Learned>> learned(shares.sources.size() + 1);
  parallel_for(context.job.threads(), learned.size(), [&](size_t share, size_t /*thread*/) {
    const bool whole = share == shares.sources.size();
    if (whole || std::ranges::count(shares.of_row, share) > 0)
      learned[share] = learn(rows, shares, whole ? kAllParts : shares.sources[share]);
  });
  std::vector<Learned>& whole = learned.back();
  const size_t limit = context.limits().parameters();
  for (size_t j = 0; j < whole.size(); ++j) {
    const auto [mean, square] = moments_by_row(whole[j].numbers.back(), rows.columns[j].codes);
    if (limit != SIZE_MAX || square - mean * mean < settings.least_count_variance)
      whole[j].numbers.pop_back();
  }
  const double price =
      price_within(whole, std::min(limit / 2, settings.most_numbers), settings.least_worth);

  Cells cells = plan.table.cells();
  for (size_t j = 0; j < whole.size(); ++j) {
    const LookedUpColumn& column = rows.columns[j];
    for (std::vector<Learned>& own : learned) {
      if (!own.empty()) cut(own[j], whole[j].numbers.size(), price);
    }
    std::vector<double> scales;
    for (const std::vector<double>& numbers : whole[j].numbers) {
      const double square = moments_by_row(numbers, column.codes).second;
      scales.push_back(square > 0 ? 1 / std::sqrt(square) : 0);
    }
    Variable input = column.variable;
    input.table = table_of(whole[j], input.table->levels, scales);
    std::vector<Variable>& inputs = plan.schema.inputs;
    auto place = inputs.erase(std::ranges::find(inputs, input.name, &Variable::name));
    for (; input.entry < scales.size(); ++input.entry) {
      place = inputs.insert(place, input) + 1;
      cells.add_derived(
          held_out_name(input), derived_column(plan.table, [&](size_t row) {
            return scales[input.entry] *
                   learned[shares.of_row[row]][j].numbers[input.entry][column.codes[row]];
          }));
    }
    if (input.table->own_levels() == 0 && plan.schema.input_columns().size() > 1)
      plan.schema = without_column(plan.schema, input.name);
  }
  adopt(plan, cells);
  return plan;
}

}  // namespace growmlp::automatic
