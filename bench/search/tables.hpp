#pragma once

#include "growmlp/dataset.hpp"

namespace growmlp::bench {

/// A training file, divided so that the test files stay unseen.
struct DevelopmentTable {
  std::string name;
  Table whole;
  Table training;
  Table held_out;
  Roles roles;
};

/// Each argument is a file whose targets are the columns named target*, with ":classify" or
/// ":regress" after it if the task should not be worked out.
std::vector<DevelopmentTable> read_development_tables(std::span<char*> arguments);

double cpu_seconds();

/// Switches each part of the default fit off in turn, or only the one that is named.
void measure_parts(std::span<const DevelopmentTable> tables, std::string_view only);
/// Counts the multiply-adds of a fit of each whole table, and how well so many threads share them.
void measure_chains(std::span<const DevelopmentTable> tables, size_t threads);
/// How soon SOAP reaches the held-out loss at which a tuned Adam ends.
void measure_preconditioner(std::span<const DevelopmentTable> tables);

}  // namespace growmlp::bench
