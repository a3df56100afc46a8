#include "fit.hpp"

#include <chrono>

#include "devices/choice.hpp"
#include "growth/automatic.hpp"

namespace growmlp {
namespace {

using BackendFor = std::function<const Backend&(const RowSource&)>;

Fitted run(const Table& table, const FitOptions& options, const BackendFor& backend_for) {
  const auto start = std::chrono::steady_clock::now();
  Schema schema = infer_schema(table, options.roles, options.on_warning);
  const MemoryRows rows = encode(schema, table);
  const Backend& backend = backend_for(rows);
  Outcome outcome = grow_automatically({rows, schema.task, backend, options});

  Fitted fitted{{std::move(schema), std::move(outcome.network)},
                {rows.rows(), backend.name(), 0, outcome.stop_reason}};
  fitted.report.train_error =
      score(fitted.model, table, {Device::cpu, options.hardware.threads}).error;
  fitted.report.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return fitted;
}

}  // namespace

std::string_view name_of(StopReason reason) {
  switch (reason) {
    case StopReason::no_held_out_gain: return "no_held_out_gain";
    case StopReason::unit_limit: break;
  }
  return "unit_limit";
}

Fitted fit_on(const Backend& backend, const Table& table, const FitOptions& options) {
  return run(table, options, [&](const RowSource&) -> const Backend& { return backend; });
}

Fitted fit(const Table& table, const FitOptions& options) {
  std::unique_ptr<Backend> backend;
  return run(table, options, [&](const RowSource& rows) -> const Backend& {
    backend = choose_backend(options.hardware, rows, options.on_warning);
    return *backend;
  });
}

}  // namespace growmlp
