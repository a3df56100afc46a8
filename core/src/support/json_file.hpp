// Reading the versioned JSON files that growmlp saves.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "growmlp/error.hpp"

namespace growmlp {

/// For writing. Reading uses the sorted kind, which neither copies nor searches as it parses.
using Json = nlohmann::ordered_json;

/// The keys that a reader has asked for. Any other is unknown, and is refused, since ignoring it
/// could change a prediction.
class KeyLog {
 public:
  void add_object(const nlohmann::json& object, const std::string& place) {
    if (known_objects_.insert(&object).second) objects_.emplace_back(&object, place);
  }
  void add_member(const nlohmann::json& member) { members_.insert(&member); }
  /// Throws InputError, naming the first.
  void refuse_unknown_keys() const;

 private:
  std::vector<std::pair<const nlohmann::json*, std::string>> objects_;
  std::unordered_set<const nlohmann::json*> known_objects_;
  std::unordered_set<const nlohmann::json*> members_;
};

/// A value of a file. Asking for the wrong kind throws InputError, with its place in the file.
class Field {
 public:
  Field(const nlohmann::json& value, std::string place, KeyLog& log)
      : value_(&value), place_(std::move(place)), log_(&log) {}

  void require(bool condition, std::string_view expectation) const {
    if (!condition) throw InputError(fmt::format("{} must be {}", place_, expectation));
  }

  Field operator[](const char* key) const {
    Field child(value_->contains(key) ? (*value_)[key] : *value_, place_ + "/" + key, *log_);
    child.require(value_->contains(key), "present");
    log_->add_object(*value_, place_);
    log_->add_member(*child.value_);
    return child;
  }
  std::vector<Field> items() const {
    require(value_->is_array(), "a list");
    std::vector<Field> items;
    for (const nlohmann::json& item : *value_)
      items.emplace_back(item, fmt::format("{}/{}", place_, items.size()), *log_);
    return items;
  }
  double number() const {
    require(value_->is_number(), "a number");
    return value_->get<double>();
  }
  /// JSON writes a number that is not finite as null.
  double number_or_nan() const { return value_->is_null() ? NAN : number(); }
  std::vector<double> numbers() const {
    std::vector<double> numbers;
    for (const Field& item : items()) numbers.push_back(item.number());
    return numbers;
  }
  bool is_list() const { return value_->is_array(); }
  bool is_null() const { return value_->is_null(); }
  bool has(const char* key) const {
    require(value_->is_object(), "an object");
    log_->add_object(*value_, place_);
    return value_->contains(key);
  }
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
  KeyLog* log_;
};

/// Rewrites the contents of a file of one version as the next version would hold them. Nothing is
/// validated yet, so it must leave what is malformed for the reader to refuse.
using Migration = std::function<void(nlohmann::json& root)>;

struct FileFormat {
  /// A word for messages, such as "model".
  std::string_view noun;
  /// The value of the key "format".
  std::string_view name;
  /// From version 1 to 2, from 2 to 3, and so on.
  std::vector<Migration> migrations{};

  /// The version that is written.
  size_t version() const { return 1 + migrations.size(); }
};

/// Migrates the text to the format's latest version and calls read(root), where "version" is still
/// the file's own. Throws InputError, with the place and the reason, if the text is not of this
/// format or is too new, if `read` throws it, or if there is a key that `read` did not ask for.
void read_json(std::string_view text, const std::string& source, const FileFormat& format,
               const std::function<void(const Field&)>& read);

}  // namespace growmlp
