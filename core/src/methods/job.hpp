// What every method is given and returns. A new method is a struct in growmlp/methods.hpp, and an
// overload of `check` and of `run` here.
#pragma once

#include "devices/cluster.hpp"
#include "growmlp/error.hpp"
#include "growmlp/fit.hpp"
#include "validation/dependence.hpp"
#include "validation/sample.hpp"

namespace growmlp {

struct Job {
  /// Every row has a target.
  const Table& table;
  const Schema& schema;
  /// The table, encoded by the schema.
  const RowSource& rows;
  const Backend& backend;
  const FitOptions& options;
  /// Null for one process. The back end already shares the rows out.
  Cluster* cluster = nullptr;
  /// The table as the user gave it, before any row was left out.
  const Table* given = &table;

  size_t threads() const { return options.hardware.thread_count(); }
  /// The most rows to hold in memory.
  size_t capacity() const { return sample_capacity(schema, options.hardware.memory_budget()); }
  Sample sample(size_t size) const {
    return draw_sample(schema, table, std::min(size, capacity()),
                       Random(options.seed).fork("sample"));
  }
  void report(const Progress& progress) const {
    if (options.on_progress) options.on_progress(progress);
  }
  void report(size_t units, double fraction) const { report({units, fraction, rows.rows()}); }
  void warn(const std::string& message) const {
    if (options.on_warning) options.on_warning(message);
  }
};

struct Outcome {
  Model model;
  StopReason stop_reason;
  std::vector<GrowthStep> history{};
  std::optional<Estimates> estimates{};
  std::optional<double> teacher_gap{};
  Dependence dependence{};
};

/// A schema, and the rows of a table that a fit will use.
struct Prepared {
  Schema schema;
  Table table;
};
/// Leaves out rows that have no weight or a lone outlier for a target, and limits the inputs'
/// outliers. The other methods use every row that has a target, as it is.
Prepared prepare(const AutomaticMethod& method, const Table& table, const FitOptions& options);
/// The same for a recalibration, whose schema is settled.
Prepared prepare_from(const AutomaticMethod& method, const Prepared& labelled,
                      const FitOptions& options);

/// Each throws InputError, naming the option as the command line does, if it makes no sense.
void check(const AutomaticMethod& method, const Job& job);
void check(const IroMethod& method, const Job& job);
void check(const DiMethod& method, const Job& job);
void check(const BackpropMethod& method, const Job& job);

Outcome run(const AutomaticMethod& method, const Job& job);
Outcome run(const IroMethod& method, const Job& job);
Outcome run(const DiMethod& method, const Job& job);
Outcome run(const BackpropMethod& method, const Job& job);

}  // namespace growmlp
