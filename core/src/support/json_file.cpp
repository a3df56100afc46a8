#include "support/json_file.hpp"

namespace growmlp {

void read_json(std::string_view text, const std::string& source, std::string_view what,
               std::string_view format, int version,
               const std::function<void(const Field&)>& read) {
  const auto damaged = [&](std::string_view cause) {
    return InputError(fmt::format("{}: not a usable {}: {}.", source, what, cause));
  };
  try {
    const nlohmann::json json = nlohmann::json::parse(text);
    const Field root(json, "");
    root["format"].require(root["format"].text() == format, format);
    root["version"].require(root["version"].number() == version,
                            fmt::format("{}; a later version needs a later growmlp", version));
    read(root);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    constexpr size_t kLongest = 200;
    throw damaged(message.substr(message.find("] ") + 2, kLongest));
  } catch (const InputError& error) {
    throw damaged(error.what());
  }
}

}  // namespace growmlp
