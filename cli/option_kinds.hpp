// Options whose texts are read by core's rules, which are stricter than CLI11's own.
#pragma once

#include <CLI/CLI.hpp>

#include "frontend/values.hpp"

namespace growmlp::cli {

inline CLI::Option* add_typed(CLI::App& command, const std::string& flag, const std::string& form,
                              const std::function<void(const Typed&)>& read,
                              const std::string& help) {
  return command
      .add_option_function<std::string>(
          flag,
          [read, flag](const std::string& text) {
            read({flag, text});
          },
          help)
      ->type_name(form);
}

template <class Value, class Target>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, Target& target,
                        const Names& names, const std::vector<Value>& values,
                        const std::string& help) {
  return add_typed(
      command, flag, alternatives(names),
      [&target, names, values](const Typed& typed) { target = values[typed.index_in(names)]; },
      help);
}

template <class Enum, class Target>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, Target& target,
                        const std::string& help) {
  return add_typed(
      command, flag, alternatives(names_of(Enum{})),
      [&target](const Typed& typed) { target = typed.choice<Enum>(); }, help);
}

template <class Target>
CLI::Option* add_count(CLI::App& command, const std::string& flag, Target& target,
                       const std::string& help) {
  return add_typed(
      command, flag, "N", [&target](const Typed& typed) { target = typed.count(); }, help);
}

inline CLI::Option* add_names(CLI::App& command, const std::string& flag,
                              std::vector<std::string>& names, const std::string& help) {
  // The commas are read once the table's names are known.
  return command.add_option(flag, names, help)->allow_extra_args(false)->type_name("COL[,COL...]");
}

inline void add_hardware(CLI::App& command, Hardware& hardware) {
  add_choice<Device>(command, "--device", hardware.device, "Where to compute (default: auto)");
  add_count(command, "--threads", hardware.threads, "Default: all usable cores");
  add_count(command, "--gpu", hardware.gpu, "Which one, from 0");
}

}  // namespace growmlp::cli
