// All that knows of earlier versions of the model file. The reader sees only the latest.
#include "model/migrations.hpp"

namespace growmlp {
namespace {

/// Version 2 only adds keys. But version 1 wrote some settings of a C++ caller's variables where
/// they had no meaning, and ignored them on reading.
void migrate_from_version_1(nlohmann::json& root) {
  const auto for_each_object = [&](const char* list, const auto& change) {
    if (!root.contains(list) || !root[list].is_array()) return;
    for (nlohmann::json& item : root[list]) {
      if (item.is_object()) change(item);
    }
  };
  for_each_object("targets", [](nlohmann::json& target) {
    for (const char* key : {"taming", "range", "missing", "level", "other_level"})
      target.erase(key);
  });
  for_each_object("inputs", [](nlohmann::json& input) {
    if (!input.contains("level")) input.erase("other_level");
  });
}

}  // namespace

FileFormat model_format() {
  // Version 3 only adds keys, and the absence of each means what version 2 did.
  return {"model", "growmlp-model", {migrate_from_version_1, [](nlohmann::json&) {}}};
}

}  // namespace growmlp
