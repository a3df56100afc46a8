#include "methods/window_columns.hpp"

#include <fmt/format.h>

#include <set>

#include "features/inputs.hpp"
#include "support/text.hpp"
#include "windows/recordings.hpp"

namespace growmlp {
namespace {

/// Text in long runs, or numbers that each have one such run.
bool names_recordings(const Table& samples, size_t column, const ColumnStatistics& statistics,
                      std::span<const Stretch> runs, size_t length) {
  if (runs.size() < 2 || runs.size() * length > samples.rows()) return false;
  std::set<std::uint64_t> seen;
  return statistics.words > 0 || std::ranges::all_of(runs, [&](const Stretch& run) {
           const Cell cell = samples.cells().at(column, run.first);
           const double number = samples.cells().column(column).number(cell);
           return number == std::round(number) && seen.insert(cell.key()).second;
         });
}

/// Whether it rises through the rows, but for a rare new start, as a time or a counter does.
bool is_clock(const Table& samples, size_t column, size_t length) {
  size_t rises = 0;
  size_t falls = 0;
  double last = NAN;
  samples.cells().for_each(column, [&](size_t /*row*/, Cell cell) {
    const double number = samples.cells().column(column).number(cell);
    rises += number > last ? 1 : 0;
    falls += number < last ? 1 : 0;
    if (!std::isnan(number)) last = number;
  });
  return falls == 0 ? rises >= length
                    : falls * length <= samples.rows() && rises >= samples.rows() / 2;
}

/// Nearly all samples take up to 13 bits, which leaves room for four times as much, and a few
/// spikes cost no resolution.
Channel channel_for(const Table& samples, size_t column, const ColumnStatistics& statistics) {
  constexpr size_t kEnoughValues = 200'000;
  constexpr int kUsualBits = 11;
  constexpr int kInputBits = 29;
  std::vector<double> values;
  bool whole = true;
  samples.cells().for_each(column, [&](size_t row, Cell cell) {
    const double number = samples.cells().column(column).number(cell);
    if (std::isinf(number)) samples.cells().refuse_as_number(column, row);
    if (std::isnan(number)) return;
    whole = whole && number == std::round(number);
    if (values.empty() || Random(row).below(samples.rows()) < kEnoughValues)
      values.push_back(number);
  });
  std::ranges::sort(values);
  double low = values[values.size() / 1000];
  double high = values[values.size() - 1 - values.size() / 1000];
  if (low == high) std::tie(low, high) = std::pair(statistics.least, statistics.most);
  const double reach = std::max({std::abs(low), std::abs(high), 1e-30});
  const int most_shift = std::clamp(kInputBits - 2 - std::ilogb(reach), -100, 100);
  const int exponent = low < high ? kUsualBits - std::ilogb(high / 2 - low / 2) : most_shift;
  // Whole numbers, as from a converter, go into a header as they are.
  const int shift = whole && most_shift >= 0 ? 0 : std::max(std::min(exponent, most_shift), -100);
  Channel channel{samples.name(column), shift, 0, std::clamp(exponent - shift, -31, kMostGain)};
  channel.centre = fixed_sample(channel, low / 2 + high / 2);
  return channel;
}

}  // namespace

LogColumns find_log_columns(const Table& samples, const FitOptions& options) {
  Windowing windowing{options.window.value()};
  Roles roles = options.roles;
  const auto warn = [&](size_t column, std::string_view what) {
    if (options.on_warning) {
      options.on_warning(
          fmt::format("{}: column {} {}.", samples.source(), quote(samples.name(column)), what));
    }
  };
  std::vector<std::string> others = roles.ignored;
  const auto* automatic = std::get_if<AutomaticMethod>(&options.method);
  for (const auto& name :
       {windowing.recording, automatic != nullptr ? automatic->groups : std::nullopt,
        automatic != nullptr ? automatic->weights : std::nullopt}) {
    if (name) others.push_back(*name);
  }
  if (samples.cells().position(kFileColumn)) others.emplace_back(kFileColumn);
  std::vector<size_t> columns;
  for (size_t column = 0; column < samples.columns(); ++column) {
    if (!is_among(samples, column, others) && !is_among(samples, column, roles.targets))
      columns.push_back(column);
  }
  if (roles.targets.empty() && !columns.empty()) {
    roles.targets = {samples.name(columns.back())};
    columns.pop_back();
  }
  if (windowing.recording) windowing.recording = samples.name(samples.find(*windowing.recording));
  const bool finds_recording = !windowing.recording;
  size_t most_runs = 0;
  const std::vector<ColumnStatistics> all = column_statistics(samples, columns);
  for (size_t k = 0; k < columns.size(); ++k) {
    const size_t column = columns[k];
    const bool kept = is_among(samples, column, roles.kept);
    const std::vector<Stretch> runs = runs_in(samples, {&column, 1});
    if (!kept && names_recordings(samples, column, all[k], runs, windowing.length)) {
      warn(column, "is no channel, since it only tells recordings apart");
      if (finds_recording && runs.size() > most_runs) windowing.recording = samples.name(column);
      most_runs = std::max(most_runs, runs.size());
    } else if (all[k].numbers <= all[k].words || is_category(samples, column, roles)) {
      warn(column, "is left out, since a channel must be numbers");
    } else if (all[k].words > 0) {
      refuse_stray_words(samples, column, all[k]);
      samples.cells().refuse_as_number(column, all[k].first_word);
    } else if (!kept && is_clock(samples, column, windowing.length)) {
      warn(column, "is left out, since it only counts the time. --keep would keep it");
    } else {
      windowing.channels.push_back(channel_for(samples, column, all[k]));
    }
  }
  if (windowing.channels.empty() || windowing.channels.size() > kMostChannels) {
    throw InputError(
        fmt::format("{}: --window needs a target and 1 to {} columns of samples, not {}.",
                    samples.source(), kMostChannels, windowing.channels.size()));
  }
  roles.kept.clear();
  for (const Channel& channel : windowing.channels) roles.kept.push_back(channel.name);
  roles.ignored.clear();
  for (size_t column = 0; column < samples.columns(); ++column) {
    if (!is_among(samples, column, roles.kept) && !is_among(samples, column, roles.targets))
      roles.ignored.push_back(samples.name(column));
  }
  return {std::move(windowing), infer_schema(samples, roles, options.on_warning)};
}

}  // namespace growmlp
