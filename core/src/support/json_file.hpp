#pragma once

#include <fmt/format.h>

#include <functional>
#include <nlohmann/json.hpp>

#include "growmlp/error.hpp"

namespace growmlp {

/// For writing. Reading uses the sorted kind, which neither copies nor searches as it parses.
using Json = nlohmann::ordered_json;

/// A value of a file, which knows its place there and refuses to be of the wrong kind.
class Field {
 public:
  Field(const nlohmann::json& value, std::string place)
      : value_(&value), place_(std::move(place)) {}

  void require(bool condition, std::string_view expectation) const {
    if (!condition) throw InputError(fmt::format("{} must be {}", place_, expectation));
  }

  Field operator[](const char* key) const {
    Field child(value_->contains(key) ? (*value_)[key] : *value_, place_ + "/" + key);
    child.require(value_->contains(key), "present");
    return child;
  }
  std::vector<Field> items() const {
    require(value_->is_array(), "a list");
    std::vector<Field> items;
    for (const nlohmann::json& item : *value_)
      items.emplace_back(item, fmt::format("{}/{}", place_, items.size()));
    return items;
  }
  double number() const {
    require(value_->is_number(), "a number");
    return value_->get<double>();
  }
  /// JSON writes a number that is not finite as null.
  double number_or_nan() const { return value_->is_null() ? NAN : number(); }
  std::vector<double> unit(size_t fan_in) const {
    std::vector<double> weights;
    for (const Field& item : items()) weights.push_back(item.number());
    require(weights.size() == 1 + fan_in, fmt::format("a bias and {} weights", fan_in));
    return weights;
  }
  bool has(const char* key) const { return value_->contains(key); }
  size_t count() const {
    require(value_->is_number_unsigned(), "a whole number of zero or more");
    return value_->get<size_t>();
  }
  bool flag() const {
    require(value_->is_boolean(), "true or false");
    return value_->get<bool>();
  }
  std::string text() const {
    require(value_->is_string(), "text");
    return value_->get<std::string>();
  }

 private:
  const nlohmann::json* value_;
  std::string place_;
};

/// Calls read(root) if the text is JSON of this format and version. Throws InputError, with the
/// place and the reason, otherwise or if that does. `what` is a word for it.
void read_json(std::string_view text, const std::string& source, std::string_view what,
               std::string_view format, int version, const std::function<void(const Field&)>& read);

}  // namespace growmlp
