#include "growmlp/fit.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "devices/choice.hpp"
#include "devices/cluster.hpp"
#include "devices/watch.hpp"
#include "features/outliers.hpp"
#include "growth/discriminant.hpp"
#include "methods/checks.hpp"
#include "methods/cross_validation.hpp"
#include "methods/job.hpp"
#include "methods/windowed_fit.hpp"
#include "model/blocks.hpp"
#include "support/fingerprint.hpp"
#include "support/numbers.hpp"
#include "validation/time_order.hpp"

namespace growmlp {
namespace {

const Model* starting_model(const Method& method) {
  const auto* automatic = std::get_if<AutomaticMethod>(&method);
  const auto* backprop = std::get_if<BackpropMethod>(&method);
  if (automatic != nullptr && automatic->from) return &*automatic->from;
  return backprop != nullptr && backprop->from ? &*backprop->from : nullptr;
}

/// The papers' methods need every target of a row.
Gaps gaps_for(const Method& method) {
  return std::holds_alternative<AutomaticMethod>(method) ? Gaps::kept : Gaps::left_out;
}

Schema schema_for(const Table& table, const FitOptions& options) {
  const Model* start = starting_model(options.method);
  if (start == nullptr) return infer_schema(table, options.roles, options.on_warning);
  const Roles& roles = options.roles;
  if (!roles.targets.empty() || !roles.ignored.empty() || roles.task || !roles.categories.empty() ||
      !roles.missing.empty()) {
    throw InputError(
        "--target, --ignore, --categories, --missing and --task have no meaning with --from: the "
        "model has "
        "them.");
  }
  require(!start->schema.windowing, "--from", "cannot go on from a model of windows");
  Schema schema = start->schema;
  const Table named = conformed(schema, table);
  std::ranges::move(find_new_marks(schema, named, roles, options.on_warning),
                    std::back_inserter(schema.column_marks));
  const Table kept = rows_with_targets(schema, conformed(schema, named), options.on_warning,
                                       gaps_for(options.method));
  if (kept.rows() == 0) throw InputError(table.source() + ": there are no rows to train on.");
  inspect_inputs(schema, kept, options.on_warning);
  return schema;
}

Prepared prepared(const Table& table, const FitOptions& options) {
  const auto* automatic = std::get_if<AutomaticMethod>(&options.method);
  if (automatic != nullptr && !automatic->from) return prepare(*automatic, table, options);
  const Schema schema = schema_for(table, options);
  const Table kept =
      rows_with_targets(schema, conformed(schema, table), {}, gaps_for(options.method));
  if (automatic != nullptr) return prepare_from(*automatic, {schema, kept}, options);
  return {schema, kept};
}

std::unique_ptr<Backend> backend_for(const RowSource& rows, const FitOptions& options) {
  const TypicalCall call{rows, std::holds_alternative<AutomaticMethod>(options.method)};
  // A rank could not leave a GPU that fails in the middle of a sum.
  if (options.cluster != nullptr && options.hardware.device == Device::automatic)
    return open_backend(options.hardware);
  return choose_backend(options.hardware, call, options.on_warning);
}

/// Each process solves for itself, so all must round alike, or they would go different ways.
void require_agreement(Cluster& cluster, const Job& job) {
  Fingerprint table;
  table.add(std::uint64_t{job.table.rows()});
  for (const auto* variables : {&job.schema.inputs, &job.schema.targets}) {
    for (const Variable& variable : *variables) table.add(variable.name).add(variable.offset);
  }
  if (!cluster.agree(table.value())) throw InputError("The ranks do not all see the same table.");
  const std::string kind =
      job.backend.name() == "cuda" ? job.backend.description() : job.backend.name();
  if (!cluster.agree(Fingerprint().add(kind).add(cpu_instruction_set()).value())) {
    throw InputError(
        "The ranks must all have one kind of processor, and of GPU unless --device cpu is given.");
  }
}

std::vector<std::vector<double>> discriminant_axes(const Job& job, const Model& model) {
  // Their scatter matrix has the square of this many numbers.
  constexpr size_t kMostSignals = 4000;
  constexpr size_t kEnoughRows = 100'000;
  if (model.network.shape.output().reads() > kMostSignals) return {};
  const Sample sample = job.sample(kEnoughRows);
  const TableRows rows(model.schema, sample.table, TableRows::Targets::read,
                       {.class_factors = sample.class_factors});
  const auto engine = job.backend.load(rows, nullptr);
  return find_discriminant({rows, *engine}, model.network, centred_fold(rows, Task::classify)).axes;
}

/// Of a very large table, a million rows in short runs. All would take a sixth of the fit's time.
Table rows_to_score(const Table& table) {
  constexpr size_t kRuns = 10'000;
  constexpr size_t kRunLength = 100;
  const size_t stride = table.rows() / kRuns;
  if (stride < 2 * kRunLength) return table;
  Runs stored;
  for (size_t run = 0; run < kRuns; ++run) {
    table.cells().stored_rows().for_each(
        run * stride + Random(run).below(stride - kRunLength), kRunLength,
        [&](size_t first, size_t count) { stored.append(first, count); });
  }
  return table.cells().with_rows(std::move(stored));
}

/// Each process scores its own part of the table.
double training_error(const Job& job, const Model& model) {
  const Hardware hardware{Device::cpu, job.options.hardware.threads};
  const Table table = std::holds_alternative<AutomaticMethod>(job.options.method)
                          ? rows_to_score(job.table)
                          : job.table;
  if (job.cluster == nullptr) return score_rows(model, table, hardware).error;
  const auto start = [&](size_t rank) { return table.rows() * rank / job.cluster->size(); };
  const size_t rank = job.cluster->rank();
  const size_t count = start(rank + 1) - start(rank);
  std::vector<double> errors(job.cluster->size());
  if (count > 0) errors[rank] = score_rows(model, table.slice(start(rank), count), hardware).error;
  job.cluster->sum(errors);
  double error = 0;
  for (size_t each = 0; each < errors.size(); ++each) {
    const double share =
        static_cast<double>(start(each + 1) - start(each)) / static_cast<double>(table.rows());
    error = model.schema.task == Task::classify
                ? error + share * errors[each]
                : in_quadrature(error, std::sqrt(share) * errors[each]);
  }
  return error;
}

Fitted fit_table(const Table& table, const FitOptions& requested,
                 const std::function<void(Schema&)>& complete) {
  const FitOptions options = share_of_fits(requested, 0);
  const auto start = std::chrono::steady_clock::now();
  Prepared ready = prepared(table, options);
  if (complete) complete(ready.schema);
  const auto& [schema, kept] = ready;
  if (requested.cv) check_folds(*requested.cv, kept);
  if (options.on_schema) options.on_schema(schema);
  const TableRows rows(schema, kept);

  Cluster* const cluster = options.cluster;
  const std::function<void()> stop_if_cancelled = [&] {
    const bool own = options.cancelled();
    // A process that stopped alone would leave the others waiting for its sums.
    if (cluster == nullptr ? own : cluster->any(own)) throw Cancelled();
  };
  const auto chosen = options.backend == nullptr ? backend_for(rows, options) : nullptr;
  const Backend& plain = chosen ? *chosen : *options.backend;
  const auto shared = cluster == nullptr ? nullptr : share_rows(plain, *cluster);
  const Backend& whole = shared ? *shared : plain;
  const auto cancellable = options.cancelled ? watched(whole, stop_if_cancelled) : nullptr;
  const Job job{kept, schema, rows, cancellable ? *cancellable : whole, options, cluster, &table};
  if (cluster != nullptr) require_agreement(*cluster, job);

  auto [model, reason, history, estimates, teacher_gap, dependence] = std::visit(
      [&](const auto& method) {
        check(method, job);
        return run(method, job);
      },
      options.method);
  if (schema.task == Task::classify) model.axes = discriminant_axes(job, model);
  const double error = training_error(job, model);
  const auto cross_validated =
      requested.cv ? cross_validate(job, requested, dependence) : std::nullopt;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return {std::move(model),
          {rows.rows(), plain.name(), elapsed.count(), reason, error, std::move(history), estimates,
           teacher_gap, cross_validated}};
}

}  // namespace

std::string_view name_of(StopReason reason) {
  constexpr std::array kNames{"no_held_out_gain", "no_training_gain", "goal_reached",
                              "unit_limit",       "layer_limit",      "training_ended",
                              "parameter_limit",  "time_limit",       "interrupted"};
  return kNames.at(static_cast<size_t>(reason));
}

std::string_view name_of(Validation validation) {
  constexpr std::array kNames{"random", "later_rows", "blocks", "groups", "given"};
  return kNames.at(static_cast<size_t>(validation));
}

Fitted fit(const Table& table, const FitOptions& options) {
  return options.window ? fit_windows(table, options, fit_table) : fit_table(table, options, {});
}

}  // namespace growmlp
