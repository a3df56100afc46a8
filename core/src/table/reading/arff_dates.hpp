#pragma once

#include <optional>
#include <string>
#include <vector>

namespace growmlp::reading {

/// The pattern of a date attribute, as Java's SimpleDateFormat has it.
class DatePattern {
 public:
  /// Empty if it has a letter that we do not read.
  static std::optional<DatePattern> of(std::string_view pattern);
  /// As ISO 8601, or empty if the text does not follow the pattern.
  std::optional<std::string> standard_form(const std::string& text) const;

 private:
  struct Step {
    char letter;
    /// How often the letter stands, or zero if it only stands for itself.
    size_t count;
  };

  std::vector<Step> steps_;
  bool has_day_ = false;
  bool has_clock_ = false;
  bool has_zone_ = false;
};

}  // namespace growmlp::reading
