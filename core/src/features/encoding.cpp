#include "features/encoding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/losses.hpp"
#include "engine/row_view.hpp"
#include "features/exposure.hpp"
#include "growmlp/error.hpp"
#include "support/container.hpp"
#include "support/system.hpp"
#include "support/text.hpp"

namespace growmlp {
namespace {

void scale_logarithms(Variable& target, std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  for (double& value : values) value = std::log(value);
  const auto count = static_cast<double>(values.size());
  target.offset = std::reduce(values.begin(), values.end()) / count;
  double squares = 0;
  for (const double value : values) squares += std::pow(value - target.offset, 2);
  if (target.spread > 0) target.spread = std::sqrt(squares / count);
}

}  // namespace

std::vector<double> numbers_in(const Table& table, const std::string& name) {
  const size_t column = table.find(name);
  std::vector<double> numbers(table.rows());
  table.cells().for_each(column, [&](size_t row, Cell cell) {
    numbers[row] = table.cells().column(column).number(cell);
  });
  return numbers;
}

void check_target(const LossEntry& loss, const Table& table, size_t column, size_t row,
                  double value) {
  if (!(loss.logarithmic ? value <= 0 : loss.link == Link::exponential && value < 0)) return;
  throw InputError(fmt::format(
      "{}: a {} loss needs targets {}, and this is {}.", table.place(column, row), loss.name,
      loss.logarithmic ? "above zero" : "of zero or more", table.text(column, row)));
}

Schema with_loss(Schema schema, Loss loss, const Table& table) {
  const LossEntry entry = entry_of(loss);
  if (loss_named(name_of(loss)) != loss) throw InputError("The loss's parameter is out of range.");
  if (schema.task == Task::classify && loss != Loss::squared)
    throw InputError(fmt::format("--loss {} needs numbers to predict.", entry.name));
  schema.loss = loss;
  for (Variable& target : schema.targets) {
    if (!entry.predicts_logarithm()) break;
    const size_t column = table.find(target.name);
    std::vector<double> values = numbers_in(table, target.name);
    for (size_t row = 0; row < values.size(); ++row)
      check_target(entry, table, column, row, values[row]);
    if (entry.logarithmic) {
      scale_logarithms(target, std::move(values));
    } else if (target.offset > 0) {
      target.spread = std::exchange(target.offset, 0);
    } else {
      throw InputError(fmt::format("{}: a {} loss needs a target above zero, and {} has none.",
                                   table.source(), entry.name, quote(target.name)));
    }
  }
  return schema;
}

TableRows::TableRows(const Schema& schema, Table table, Targets targets, Weighting weighting)
    : schema_(schema),
      table_(std::move(table)),
      weighting_(std::move(weighting)),
      kind_(targets),
      groups_(group_inputs(schema, table_)) {
  if (weighting_.column) weight_column_ = table_.find(*weighting_.column);
  if (targets == Targets::zero) return;
  if (schema.exposure) exposure_column_ = table_.find(schema.exposure->name);
  for (const Variable& target : schema.targets) target_columns_.push_back(table_.find(target.name));
  if (schema.task == Task::classify)
    classes_.emplace(schema.classes, table_.cells().column(target_columns_[0]));
}

void TableRows::read(size_t first, size_t count, const RowTile& tile) const {
  for (size_t done = 0; done < count; done += Cells::kBlockRows) {
    read_block(first + done, std::min(Cells::kBlockRows, count - done), from_row(tile, done));
  }
}

void TableRows::read_block(size_t first, size_t count, const RowTile& tile) const {
  const Cells& cells = table_.cells();
  for (const InputGroup& group : groups_) {
    if (group.look_ups > 0) {
      read_look_ups(group, first, count, tile);
    } else if (group.index) {
      read_levels(group, first, count, tile);
    } else {
      read_numbers(group, first, count, tile);
    }
  }
  std::fill_n(tile.parts, count, 0);
  std::fill_n(tile.weights, count, 1.0);
  if (weight_column_) cells.read_numbers(*weight_column_, first, {tile.weights, count});
  for (size_t i = 0; i < count; ++i) tile.weights[i] *= weighting_.scale;
  for (size_t c = 0; c < targets(); ++c) std::fill_n(tile.targets + c * tile.stride, count, 0.0);
  if (classes_) {
    read_classes(first, count, tile);
  } else if (kind_ != Targets::zero) {
    read_targets(first, count, tile);
  }
}

void TableRows::read_targets(size_t first, size_t count, const RowTile& tile) const {
  const LossEntry loss = loss_of(schema_);
  std::array<double, Cells::kBlockRows> exposures;  // NOLINT(*-member-init)
  if (exposure_column_) {
    read_exposures(schema_.exposure.value(), table_, first, std::span(exposures).first(count));
    for (size_t i = 0; i < count && !loss.logarithmic; ++i)
      tile.weights[i] *= std::pow(exposures[i], loss.degree);
  }
  const double gap = kind_ == Targets::with_gaps ? NAN : loss.link == Link::exponential ? 1 : 0;
  for (size_t c = 0; c < targets(); ++c) {
    const std::span<double> values(tile.targets + c * tile.stride, count);
    table_.cells().read_numbers(target_columns_[c], first, values);
    for (size_t i = 0; i < count && exposure_column_; ++i)
      values[i] = exposures[i] > 0 ? values[i] / exposures[i] : 0;
    for (size_t i = 0; i < count && loss.predicts_logarithm(); ++i) {
      check_target(loss, table_, target_columns_[c], first + i, values[i]);
      if (loss.logarithmic) values[i] = std::log(values[i]);
    }
    scale(schema_.targets[c], target_columns_[c], first, values, gap);
  }
}

void TableRows::scale(const Variable& variable, size_t column, size_t first,
                      std::span<double> values, double missing) const {
  // Leaves room for a network's sums and squares.
  constexpr double kFarthest = 1e100;
  const double total = standardise(variable, values);
  for (size_t i = 0; i < values.size() && !(total < kFarthest); ++i) {
    if (std::isnan(values[i])) values[i] = missing;
    if (!(std::abs(values[i]) >= kFarthest)) continue;
    throw InputError(fmt::format("{}: {} is too far outside the training range to compute with.",
                                 table_.place(column, first + i), table_.text(column, first + i)));
  }
}

void TableRows::read_numbers(const InputGroup& group, size_t first, size_t count,
                             const RowTile& tile) const {
  const std::span<double> values(tile.inputs + group.first * tile.stride, count);
  table_.cells().read_numbers(group.column, first, values);
  if (group.marks_missing()) {
    const double on = group.on[0];
    const double off = group.off[0];
    double* marks = values.data() + group.numbers * tile.stride;
    for (size_t i = 0; i < count; ++i) marks[i] = std::isnan(values[i]) ? on : off;
  }
  if (group.numbers == 0) return;
  scale(group.variables[0], group.column, first, values, 0);
  for (const CurveSet& curves : group.curves)
    apply_curves(curves, values, tile.inputs + curves.first * tile.stride, tile.stride);
}

void TableRows::read_levels(const InputGroup& group, size_t first, size_t count,
                            const RowTile& tile) const {
  std::array<Cell, Cells::kBlockRows> cells;
  std::array<size_t, Cells::kBlockRows> levels{};
  table_.cells().read(group.column, first, std::span(cells).first(count));
  for (size_t i = 0; i < count; ++i) {
    levels[i] = (*group.index)(cells[i]);
    if (levels[i] == LabelIndex::kMissing && !group.marks_missing())
      levels[i] = LabelIndex::kUnknown;
  }
  for (size_t v = 0; v < group.variables.size(); ++v) {
    const size_t own = v < group.level_variables() ? v : LabelIndex::kMissing;
    const double on = group.on[v];
    const double off = group.off[v];
    double* values = tile.inputs + (group.first + v) * tile.stride;
    for (size_t i = 0; i < count; ++i)
      values[i] = levels[i] == LabelIndex::kUnknown ? 0 : levels[i] == own ? on : off;
  }
}

void TableRows::read_look_ups(const InputGroup& group, size_t first, size_t count,
                              const RowTile& tile) const {
  double* const inputs = tile.inputs + group.first * tile.stride;
  for (size_t k = 0; k < group.held_out_columns.size(); ++k) {
    table_.cells().read_numbers(group.held_out_columns[k], first,
                                {inputs + k * tile.stride, count});
  }
  if (!group.index) return;
  std::array<Cell, Cells::kBlockRows> cells;
  table_.cells().read(group.column, first, std::span(cells).first(count));
  for (size_t i = 0; i < count; ++i) {
    const size_t level = group.level_of(cells[i]);
    for (size_t k = 0; k < group.look_ups; ++k)
      inputs[k * tile.stride + i] = group.looked_up(k, level);
  }
}

void TableRows::read_classes(size_t first, size_t count, const RowTile& tile) const {
  const size_t column = target_columns_[0];
  // The first of two classes has no column.
  const size_t implied = schema_.classes.size() - targets();
  std::array<Cell, Cells::kBlockRows> cells;
  table_.cells().read(column, first, std::span(cells).first(count));
  for (size_t i = 0; i < count; ++i) {
    const size_t label = (*classes_)(cells[i]);
    if (label >= schema_.classes.size()) {
      throw InputError(fmt::format("{}: the model has no class {}.",
                                   table_.place(column, first + i),
                                   quote(table_.text(column, first + i))));
    }
    if (label >= implied) tile.targets[(label - implied) * tile.stride + i] = 1;
    if (!weighting_.class_factors.empty()) tile.weights[i] *= weighting_.class_factors[label];
  }
}

void require_memory(double bytes, std::string_view purpose, std::string_view remedy) {
  const double room = std::min(os::usable_memory(), static_cast<double>(container_limits().memory));
  if (bytes <= room) return;
  throw InputError(
      fmt::format("{} would take about {:.1f} GB of memory, and there is {:.1f} GB. {}.", purpose,
                  bytes / 1e9, room / 1e9, remedy));
}

MemoryRows in_memory(const RowSource& rows) {
  require_memory(8.0 * static_cast<double>(rows.rows()) *
                     static_cast<double>(rows.inputs() + rows.targets() + 1),
                 fmt::format("{} rows of {} inputs", rows.rows(), rows.inputs()),
                 "Use fewer of either");
  return MemoryRows::copy_of(rows);
}

MemoryRows encode(const Schema& schema, const Table& table) {
  return in_memory(TableRows(schema, rows_with_targets(schema, conformed(schema, table))));
}

size_t class_of(std::span<const double> values, double threshold) {
  if (values.size() == 1) return values[0] > threshold ? 1 : 0;
  return std::ranges::max_element(values) - values.begin();
}

}  // namespace growmlp
