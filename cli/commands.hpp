#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "frontend/values.hpp"
#include "growmlp/table_file.hpp"

namespace growmlp::cli {

/// All that can be typed. Each command reads its own share.
struct Arguments {
  std::vector<std::string> data;
  std::string model;
  std::optional<std::string> output;
  std::optional<std::string> test;
  std::optional<std::string> from;
  std::optional<std::string> validation;
  std::optional<std::string> report;
  NumberType number_type = NumberType::float32;
  size_t max_parameters = 0;
  Layout layout;
  FitOptions options;
  std::optional<size_t> window;
  std::optional<size_t> step;
  std::optional<std::string> recording;
  std::optional<size_t> states;
  std::optional<double> interval;
  bool outside = false;
  bool reasons = false;
  bool derivatives = false;
  bool strict = false;
  bool axes = false;
  bool quiet = false;
  bool json = false;
  bool probabilities = false;
  bool raw_labels = false;
  bool check = false;
  bool plain = false;
};

using Command = void (*)(const Arguments&);

/// Returns null if it has answered by itself, as for --help. Throws InputError on bad usage.
Command parse_arguments(const std::vector<std::string>& words, Arguments& arguments);
/// All that the program does, given the words after its name. Returns the exit status.
int run_command_line(const std::vector<std::string>& words);

void run_fit(const Arguments& arguments);
void run_predict(const Arguments& arguments);
void run_score(const Arguments& arguments);
void run_criterion(const Arguments& arguments);
void run_show(const Arguments& arguments);
void run_shrink(const Arguments& arguments);
void run_export(const Arguments& arguments);
void run_devices(const Arguments& arguments);

}  // namespace growmlp::cli
