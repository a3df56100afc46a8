// Options that are stricter than CLI11's own. A target is a variable, or a function to call.
#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "data/text.hpp"
#include "growmlp/devices.hpp"

namespace growmlp::cli {

template <class Target, class Value>
auto setter(Target&& target) {
  if constexpr (std::is_invocable_v<Target, Value>) {
    return std::function<void(Value)>(std::forward<Target>(target));
  } else {
    return std::function<void(Value)>([&target](Value value) { target = value; });
  }
}

template <class Value>
using Choices = std::vector<std::pair<std::string, Value>>;

template <class Value, class Target>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, Target&& target,
                        const Choices<Value>& choices, const std::string& help) {
  std::vector<std::string> names;
  for (const auto& choice : choices) names.push_back(choice.first);
  const auto read = [set = setter<Target, Value>(std::forward<Target>(target)),
                     choices](const std::string& typed) {
    for (const auto& [name, value] : choices) {
      if (name == typed) set(value);
    }
  };
  return command.add_option_function<std::string>(flag, read, help)
      ->check(CLI::IsMember(names).description(""))
      ->type_name(fmt::format("{}", fmt::join(names, "|")));
}

/// CLI11's own conversion would read 010 as octal and -1 as a huge count.
inline std::uint64_t to_count(const std::string& flag, const std::string& typed) {
  std::uint64_t value = 0;
  const char* end = typed.data() + typed.size();
  const auto [stop, error] = std::from_chars(typed.data(), end, value);
  if (error == std::errc{} && stop == end) return value;
  throw CLI::ValidationError(flag, typed + " is not a whole number of zero or more");
}

template <class Target>
CLI::Option* add_count(CLI::App& command, const std::string& flag, Target&& target,
                       const std::string& help) {
  const auto read = [set = setter<Target, std::uint64_t>(std::forward<Target>(target)),
                     flag](const std::string& typed) { set(to_count(flag, typed)); };
  return command.add_option_function<std::string>(flag, read, help)->type_name("N");
}

template <class Target>
CLI::Option* add_number(CLI::App& command, const std::string& flag, Target&& target,
                        const std::string& help) {
  const auto read = [set = setter<Target, double>(std::forward<Target>(target)),
                     flag](const std::string& typed) {
    const std::optional<double> value = parse_number(typed);
    if (!value) throw CLI::ValidationError(flag, typed + " is not a finite number");
    set(*value);
  };
  return command.add_option_function<std::string>(flag, read, help)->type_name("X");
}

inline CLI::Option* add_size(CLI::App& command, const std::string& flag,
                             std::optional<size_t>& bytes, const std::string& help) {
  const auto read = [&bytes, flag](const std::string& typed) {
    const double unit = typed.ends_with('G') ? 1e9 : typed.ends_with('M') ? 1e6 : 0;
    const double size = unit * parse_number(typed.substr(0, typed.size() - 1)).value_or(0);
    if (size < 1 || size > 1e18)
      throw CLI::ValidationError(flag, typed + " is not a size such as 300M or 2G");
    bytes = static_cast<size_t>(size);
  };
  return command.add_option_function<std::string>(flag, read, help)->type_name("SIZE");
}

inline CLI::Option* add_names(CLI::App& command, const std::string& flag,
                              std::vector<std::string>& names, const std::string& help) {
  return command.add_option(flag, names, help)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("COL[,COL...]");
}

inline void add_hardware(CLI::App& command, Hardware& hardware) {
  add_choice<Device>(command, "--device", hardware.device,
                     {{"auto", Device::automatic},
                      {"cpu", Device::cpu},
                      {"cuda", Device::cuda},
                      {"reference", Device::reference}},
                     "Where to compute (default: auto)");
  add_count(command, "--threads", hardware.threads, "Default: all cores");
  add_count(command, "--gpu", hardware.gpu, "Which one, from 0");
}

}  // namespace growmlp::cli
