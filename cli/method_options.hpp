#pragma once

#include <CLI/App.hpp>

#include "commands.hpp"

namespace growmlp::cli {

/// The options of `fit` that belong to methods, and when each has a meaning.
class MethodOptions {
 public:
  MethodOptions(CLI::App& fit, Arguments& arguments);
  MethodOptions(const MethodOptions&) = delete;
  MethodOptions& operator=(const MethodOptions&) = delete;

  /// After parsing. Throws InputError for an option that would be ignored.
  Method chosen();

 private:
  struct Rule {
    CLI::Option* option;
    std::string needs;
    std::function<bool()> holds;
  };

  /// Restricts an option to some methods, and lists it under them in the help.
  CLI::Option* only_for(const std::vector<std::string>& methods, CLI::Option* option);
  void only_with(CLI::Option* option, std::string needs, std::function<bool()> holds);
  void add_automatic(CLI::App& fit);
  void add_shared(CLI::App& fit);
  void add_growth(CLI::App& fit);
  void add_stopping(CLI::App& fit);
  void add_identification(CLI::App& fit);
  void add_descent(CLI::App& fit);

  Arguments& arguments_;
  std::string method_ = "auto";
  AutomaticMethod automatic_;
  IroMethod iro_;
  DiMethod di_;
  BackpropMethod backprop_;
  std::vector<std::string> hidden_;
  bool finish_ = false;
  std::vector<Rule> rules_;
};

}  // namespace growmlp::cli
