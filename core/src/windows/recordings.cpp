#include "windows/recordings.hpp"

#include <fmt/format.h>

#include "engine/threads.hpp"
#include "growmlp/error.hpp"
#include "table/column_statistics.hpp"

namespace growmlp {

std::vector<Stretch> runs_in(const Table& table, std::span<const size_t> columns) {
  std::vector<bool> begins(table.rows());
  for (const size_t column : columns) {
    Cell last;
    table.cells().for_each(column, [&](size_t row, Cell cell) {
      // Some loggers name a recording only in its first row.
      if (table.cells().column(column).kind(cell) == Text::Kind::missing) return;
      if (cell.key() != last.key()) begins[row] = true;
      last = cell;
    });
  }
  std::vector<Stretch> runs;
  for (size_t row = 0; row < begins.size(); ++row) {
    if (row == 0 || begins[row]) runs.push_back({row, 0});
    ++runs.back().count;
  }
  return runs;
}

std::vector<Stretch> stretches_in(const Table& samples, const WindowCuts& cuts) {
  std::vector<size_t> columns;
  for (const std::string& name : {cuts.recording.value_or(kFileColumn), std::string(kFileColumn)}) {
    if (const auto column = samples.cells().position(name)) columns.push_back(*column);
  }
  return runs_in(samples, columns);
}

std::vector<size_t> window_starts(std::span<const Stretch> stretches, size_t length, size_t step) {
  std::vector<size_t> starts;
  for (const auto& [first, count] : stretches) {
    for (size_t own = 0; own + length <= count; own += std::min(step, count))
      starts.push_back(first + own);
  }
  return starts;
}

StoredSamples::StoredSamples(const Table& samples, std::span<const Channel> channels,
                             std::span<const Stretch> stretches, const WarningHandler& warn) {
  constexpr size_t kBlockRows = 4096;
  std::vector<double> values;
  for (const Channel& channel : channels) {
    const size_t column = samples.find(channel.name);
    std::vector<std::int16_t>& stored = channels_.emplace_back(samples.rows());
    Tally missing;
    Tally saturated;
    for (const auto& [first, count] : stretches) {
      std::int16_t last = 0;
      for (size_t row = first; row < first + count;) {
        values.resize(std::min(kBlockRows, first + count - row));
        samples.cells().read_numbers(column, row, values);
        for (const double value : values) {
          if (!std::isnan(value)) last = stored_sample(channel, fixed_sample(channel, value));
          Tally* odd = std::isnan(value)               ? &missing
                       : std::abs(last) == kMostSample ? &saturated
                                                       : nullptr;
          if (odd != nullptr && odd->rows++ == 0) odd->first_row = row;
          stored[row++] = last;
        }
      }
    }
    if (missing.rows > 0 && warn) {
      warn(fmt::format("{}: the sample is missing. {} such sample(s) repeat the one before.",
                       samples.place(column, missing.first_row), missing.rows));
    }
    if (saturated.rows > 0 && warn) {
      warn(fmt::format(
          "{}: the sample is far outside the channel's usual range. {} such sample(s) are clipped.",
          samples.place(column, saturated.first_row), saturated.rows));
    }
  }
}

std::vector<std::vector<std::int16_t>> StoredSamples::measure(
    std::span<const WindowFeature> features, std::span<const size_t> starts, size_t threads) const {
  std::vector<std::vector<std::int16_t>> values(features.size());
  parallel_for(threads, features.size(), [&](size_t index, size_t /*thread*/) {
    const WindowFeature& feature = features[index];
    const FeatureMeter meter(feature);
    std::vector<const std::int16_t*> window(channels_.size());
    values[index].reserve(starts.size());
    for (const size_t start : starts) {
      for (const size_t c : {feature.channel, feature.other_channel})
        window[c] = &channels_[c][start];
      values[index].push_back(static_cast<std::int16_t>(meter(window)));
    }
  });
  return values;
}

void add_labels(Table& windows, const Table& samples, size_t column, std::span<const size_t> starts,
                size_t length, double least_share) {
  const Column& source = samples.cells().column(column);
  std::vector<Cell> labels;
  std::vector<Cell> cells(length);
  for (const size_t start : starts) {
    samples.cells().read(column, start, cells);
    std::map<std::uint64_t, size_t> counts;
    std::pair<size_t, Cell> commonest{0, Cell(NAN)};
    size_t labelled = 0;
    for (auto run = cells.begin(), end = run; run != cells.end(); run = end) {
      end = std::find_if(run, cells.end(), [&](Cell cell) { return cell.key() != run->key(); });
      if (source.kind(*run) == Text::Kind::missing &&
          !(source.declared == Column::Declared::category && run->is_text()))
        continue;
      labelled += end - run;
      const size_t count = counts[run->key()] += end - run;
      if (count >= commonest.first) commonest = {count, *run};
    }
    const bool clear =
        static_cast<double>(commonest.first) >= least_share * static_cast<double>(labelled);
    labels.push_back(clear ? commonest.second : Cell(NAN));
  }
  Column own = column_of(std::move(labels), Column::Type::cell, source.texts);
  own.declared = source.declared;
  Cells all = windows.cells();
  all.add(samples.name(column), std::move(own), starts.size());
  windows = Table(std::move(all));
}

void add_means(Table& windows, const Table& samples, size_t column, std::span<const size_t> starts,
               size_t length) {
  std::vector<double> means;
  std::vector<double> values(length);
  for (const size_t start : starts) {
    samples.cells().read_numbers(column, start, values);
    // A running mean keeps a constant exact.
    double mean = 0;
    double count = 0;
    for (const double value : values) mean += std::isnan(value) ? 0 : (value - mean) / ++count;
    means.push_back(count > 0 ? mean : NAN);
  }
  windows.add_column(samples.name(column), std::move(means));
}

void add_features(Table& windows, std::span<const WindowFeature> features,
                  const std::vector<std::vector<std::int16_t>>& values) {
  for (size_t k = 0; k < features.size(); ++k)
    windows.add_column(features[k].name, {values[k].begin(), values[k].end()});
}

Table windows_of(const Schema& schema, const Table& samples, const WarningHandler& warn) {
  const Windowing& windowing = schema.windowing.value();
  const std::vector<Stretch> stretches = stretches_in(samples, windowing);
  const std::vector<size_t> starts =
      window_starts(stretches, windowing.length, windowing.step.value_or(windowing.length));
  if (starts.empty() && samples.rows() > 0) {
    throw InputError(fmt::format("{}: no recording has the {} rows of a window.", samples.source(),
                                 windowing.length));
  }
  Table windows("the windows of " + samples.source());
  add_features(windows, windowing.features,
               StoredSamples(samples, windowing.channels, stretches, warn)
                   .measure(windowing.features, starts, 1));
  windows.add_column(kFirstRow, {starts.begin(), starts.end()});
  for (const Variable& target : schema.targets) {
    const auto column = samples.cells().position(target.name);
    if (!column) continue;
    schema.task == Task::classify ? add_labels(windows, samples, *column, starts, windowing.length)
                                  : add_means(windows, samples, *column, starts, windowing.length);
  }
  return windows;
}

}  // namespace growmlp
