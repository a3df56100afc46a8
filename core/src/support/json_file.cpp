#include "support/json_file.hpp"

#include "support/text.hpp"

namespace growmlp {
namespace {

size_t version_of(const Field& root, const FileFormat& format) {
  root["format"].require(root["format"].text() == format.name, format.name);
  const size_t version = root["version"].count();
  root["version"].require(version > 0, "1 or more");
  if (version <= format.version()) return version;
  throw InputError(
      fmt::format("it has format version {}, and this growmlp reads up to version {}, so it needs "
                  "a later growmlp",
                  version, format.version()));
}

}  // namespace

void KeyLog::refuse_unknown_keys() const {
  for (const auto& [object, place] : objects_) {
    for (auto member = object->begin(); member != object->end(); ++member) {
      if (members_.contains(&member.value())) continue;
      throw InputError(fmt::format("{} has the unknown key {}", place.empty() ? "it" : place,
                                   quote(member.key())));
    }
  }
}

void read_json(std::string_view text, const std::string& source, const FileFormat& format,
               const std::function<void(const Field&)>& read) {
  const auto unusable = [&](std::string_view cause) {
    return InputError(fmt::format("{}: not a usable {}: {}.", source, format.noun, cause));
  };
  try {
    nlohmann::json json = nlohmann::json::parse(text);
    KeyLog log;
    const Field root(json, "", log);
    for (size_t version = version_of(root, format); version < format.version(); ++version)
      format.migrations[version - 1](json);
    // The log holds addresses, which a migration may have changed.
    log = {};
    version_of(root, format);
    read(root);
    log.refuse_unknown_keys();
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    constexpr size_t kLongest = 200;
    throw unusable(message.substr(message.find("] ") + 2, kLongest));
  } catch (const InputError& error) {
    throw unusable(error.what());
  }
}

}  // namespace growmlp
