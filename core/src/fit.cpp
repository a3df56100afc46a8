#include "fit.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "devices/choice.hpp"
#include "methods/discriminant.hpp"
#include "methods/job.hpp"

namespace growmlp {
namespace {

using BackendFor = std::function<const Backend&(const RowSource&)>;

Fitted fit_with(const Table& table, const FitOptions& options, const BackendFor& backend_for) {
  const auto start = std::chrono::steady_clock::now();
  const Schema schema = schema_for(table, options);
  const MemoryRows rows = encode(schema, table);
  const Job job{table, schema, rows, backend_for(rows), options};
  auto [model, reason, history, estimates] = std::visit(
      [&](const auto& method) {
        check(method, job);
        return run(method, job);
      },
      options.method);
  if (schema.task == Task::classify) {
    // The method may have left out inputs.
    const MemoryRows kept = encode(model.schema, table);
    const auto engine = job.backend.load(kept, nullptr);
    model.axes =
        find_discriminant({kept, *engine}, model.network, centred_fold(kept, Task::classify)).axes;
  }
  const double error = score(model, table, {Device::cpu, options.hardware.threads}).error;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return {std::move(model),
          {rows.rows(), job.backend.name(), elapsed.count(), reason, error, std::move(history),
           estimates}};
}

}  // namespace

std::string_view name_of(StopReason reason) {
  constexpr std::array kNames{"no_held_out_gain", "no_training_gain", "goal_reached",
                              "unit_limit",       "layer_limit",      "training_ended",
                              "parameter_limit",  "time_limit",       "interrupted"};
  return kNames.at(static_cast<size_t>(reason));
}

Schema schema_for(const Table& table, const FitOptions& options) {
  if (const auto* automatic = std::get_if<AutomaticMethod>(&options.method)) {
    Roles roles = options.roles;
    for (const auto& column : {automatic->weights, automatic->groups}) {
      if (column && std::ranges::count(roles.ignored, *column) == 0)
        roles.ignored.push_back(*column);
    }
    return infer_schema(table, roles, options.on_warning);
  }
  const auto* backprop = std::get_if<BackpropMethod>(&options.method);
  if (backprop == nullptr || !backprop->from) {
    return infer_schema(table, options.roles, options.on_warning);
  }
  const Roles& roles = options.roles;
  if (!roles.targets.empty() || !roles.ignored.empty() || roles.task) {
    throw InputError(
        "--target, --ignore and --task have no meaning with --from: the model has them.");
  }
  if (table.rows() == 0) throw InputError(table.source() + ": there are no rows to train on.");
  return backprop->from->schema;
}

Fitted fit_on(const Backend& backend, const Table& table, const FitOptions& options) {
  return fit_with(table, options, [&](const RowSource&) -> const Backend& { return backend; });
}

Fitted fit(const Table& table, const FitOptions& options) {
  std::unique_ptr<Backend> backend;
  return fit_with(table, options, [&](const RowSource& rows) -> const Backend& {
    backend = choose_backend(options.hardware, rows, options.on_warning);
    return *backend;
  });
}

}  // namespace growmlp
