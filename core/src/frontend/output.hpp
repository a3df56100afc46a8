// Where a command's results go.
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

// For path_of.
#include "support/files.hpp"

namespace growmlp {

/// Throws InputError if the output is one of the inputs, or cannot be written. Changes nothing.
void check_output(const std::string& output,
                  std::initializer_list<std::optional<std::string>> inputs);
void refuse_overwriting(const std::string& output, const std::string& input);

using TextSink = std::function<void(std::string_view)>;

/// Sends what `produce` gives its sink to a file, or with no path to standard output. The file is
/// replaced only once `produce` has returned.
void write_output(const std::optional<std::string>& path,
                  const std::function<void(const TextSink&)>& produce);

}  // namespace growmlp
