#pragma once

#include <fmt/format.h>

#include "export/program.hpp"

namespace growmlp::exporting {

/// The text of a C header, with the parts that all headers share. In what is added, $ stands for
/// the prefix, and @ after a function's name for its float32 suffix.
class CText {
 public:
  /// Writes all up to the names of the columns, levels and outputs. `summary` is a comment's text.
  CText(const Program& program, std::string_view summary);
  /// With nothing of a model yet.
  CText(bool float32, std::string_view summary);

  void add_names(const std::vector<std::string>& inputs, const std::vector<std::string>& outputs);
  /// An integer header's powers of two, and NAME_input_from_int.
  void add_shifts(std::span<const int> inputs, std::span<const int> outputs);

  void add(std::string_view text) { text_ += text; }
  template <class... Values>
  void line(fmt::format_string<Values...> form, Values&&... values) {
    text_ += fmt::format(form, std::forward<Values>(values)...) + '\n';
  }

  /// The expression for inputs[i], which is NAN in place of a mark of a missing value.
  const std::string& input() const { return input_; }
  std::string number(double value) const;
  /// Arrays that stay in flash. $_AT reads an entry.
  void add_array(std::string_view type, std::string_view name,
                 const std::vector<std::string>& items);
  void add_reals(std::string_view name, std::span<const double> values);
  template <class Integers>
  void add_integers(std::string_view type, std::string_view name, const Integers& values) {
    std::vector<std::string> items;
    items.reserve(values.size());
    for (const auto value : values) items.push_back(integer(value));
    add_array(type, name, items);
  }

  std::string finished(const std::string& prefix) const;

 private:
  static std::string integer(std::int64_t value);
  void add_list(std::string_view declaration, const std::vector<std::string>& items);
  void add_lookup(std::vector<std::string> names);
  void add_missing_numbers(const Program& program);
  void add_range_check(const std::vector<const EncodeStep*>& columns);
  void add_levels(const std::vector<const EncodeStep*>& columns);

  bool float32_;
  std::span<const std::string> missing_marks_;
  std::string input_ = "inputs[i]";
  std::string text_;
};

}  // namespace growmlp::exporting
