// Each of these throws InputError, with the path and the system's reason.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace growmlp {

std::string read_file(const std::filesystem::path& path);

/// Writes beside `path`, flushes to disk, and renames: the old contents or the new, never a part.
void replace_file(const std::filesystem::path& path, std::string_view contents);

/// Finds out now what `replace_file` would refuse later. Changes nothing.
void check_replaceable(const std::filesystem::path& path);

}  // namespace growmlp
