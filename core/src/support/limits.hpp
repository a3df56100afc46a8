// docs/input.md lists these.
#pragma once

#include <cstddef>
#include <string>

namespace growmlp {

inline constexpr std::size_t kMostColumns = 100'000;
inline std::string too_many_columns() {
  return "a table may have at most " + std::to_string(kMostColumns) + " columns";
}
inline constexpr std::size_t kMostClasses = 1'000;
/// Of a column whose levels are each an input, and of one whose levels are looked up.
inline constexpr std::size_t kMostIndicators = 2'000;
inline constexpr std::size_t kMostLevels = 1'000'000;
/// In one column. Later ones are known only to be words, which suffices to leave the column out.
inline constexpr std::size_t kMostTexts = kMostLevels + 100;
inline constexpr std::size_t kLongestRecord = 16'000'000;
/// A compressed file may expand to so many times its size, or else to so many bytes.
inline constexpr std::size_t kMostExpansion = 200;
inline constexpr std::size_t kAlwaysUnpacked = 64'000'000;
/// Where a short line stands for a whole row, a small file could fill the disk.
inline constexpr std::size_t kMostSparseCells = 250'000'000;
/// Of a model or a checkpoint.
inline constexpr std::size_t kLargestJsonFile = 256'000'000;

}  // namespace growmlp
