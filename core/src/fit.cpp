#include "fit.hpp"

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
  auto [model, reason, history] = std::visit(
      [&](const auto& method) {
        check(method, job);
        return run(method, job);
      },
      options.method);
  if (schema.task == Task::classify) {
    const auto engine = job.backend.load(rows, nullptr);
    model.axes =
        find_discriminant({rows, *engine}, model.network, centred_fold(rows, Task::classify)).axes;
  }
  const double error = score(model, table, {Device::cpu, options.hardware.threads}).error;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return {std::move(model),
          {rows.rows(), job.backend.name(), elapsed.count(), reason, error, std::move(history)}};
}

}  // namespace

std::string_view name_of(StopReason reason) {
  constexpr std::array kNames{"no_held_out_gain", "no_training_gain", "goal_reached",
                              "unit_limit",       "layer_limit",      "training_ended"};
  return kNames.at(static_cast<size_t>(reason));
}

Schema schema_for(const Table& table, const FitOptions& options) {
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
