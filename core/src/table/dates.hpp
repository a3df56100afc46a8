#pragma once

#include <chrono>

#include "growmlp/model.hpp"
#include "table/column.hpp"

namespace growmlp {

/// A date, a time of day, or both, as the clock showed it.
struct Moment {
  std::optional<std::chrono::sys_days> day{};
  std::optional<double> hour{};
  /// Of the clock, ahead of UTC, if the text says.
  std::optional<double> offset_hours{};

  /// Since 1970, in UTC.
  double days() const;
  /// The same instant as training's clocks show it, by the rule of DateField::utc_offsets.
  Moment on_clocks(std::span<const double> utc_offsets) const;
  /// NaN if it lacks that part. Elapsed time and gaps count from 1970.
  double field(DateField::Part part) const;
};

/// docs/input.md lists the forms. `order` serves only a date of numbers that ends with its year.
std::optional<Moment> parse_moment(std::string_view text, DateOrder order);

/// The seconds of m:ss or h:mm:ss, which may have a sign and a fraction.
std::optional<double> parse_duration(std::string_view text);
/// Such as 16:9, which is a time only among others that show it.
bool is_like_a_ratio(std::string_view text);

/// What a column's different words are, if taken for dates.
struct DateEvidence {
  size_t words = 0;
  size_t moments = 0;
  /// Those that make sense in one order only.
  size_t day_first = 0;
  size_t month_first = 0;
  /// One that is another date in each order.
  std::optional<std::string> ambiguous{};

  /// Where no cell shows the order: the one in which the dates are the more evenly spaced.
  std::optional<DateOrder> order_by_spacing{};

  explicit DateEvidence(const Column& column);
  bool are_dates() const { return 2 * moments > words; }
  /// Empty if the cells do not show it.
  std::optional<DateOrder> order() const;
};

/// A view of the column, with a number of each moment. Every other cell is missing.
Column column_of_moments(const Column& column, DateOrder order,
                         const std::function<double(const Moment&)>& number);

}  // namespace growmlp
