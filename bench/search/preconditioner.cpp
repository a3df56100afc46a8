#include <fmt/format.h>

#include <algorithm>

#include "methods/auto/training/recipes.hpp"
#include "tables.hpp"
#include "validation/held_out.hpp"
#include "validation/split.hpp"

namespace growmlp::bench {
namespace {

struct Reached {
  double loss = INFINITY;
  double seconds = 0;
  double steps = 0;
};

/// Trains 64-64 networks with no curves.
class Trainings {
 public:
  explicit Trainings(const DevelopmentTable& table)
      : options_{.roles = table.roles, .hardware = {Device::cpu, 1}},
        prepared_(prepare(method_, table.training, options_)),
        rows_(prepared_.schema, prepared_.table),
        unseen_(prepared_.schema, table.held_out),
        held_out_(prepared_.schema, std::vector<Part>{{table.held_out}}, 1),
        backend_(open_backend(options_.hardware)),
        job_{prepared_.table, prepared_.schema, rows_, *backend_, options_},
        context_{method_, job_, settings_, checkpoint_, progress_},
        maker_(context_, prepared_.schema, rows_),
        engine_(backend_->load(rows_, nullptr)) {}

  /// The best of a grid of rates and decays. Each is the mean of two seeds.
  Reached tuned(bool preconditioned, double steps) {
    Reached best;
    const double usual =
        settings_.training.steps_per_root_row * std::sqrt(static_cast<double>(rows_.rows()));
    for (const double rate : {0.003, 0.01, 0.03, 0.1}) {
      for (const double decay : {0.3, 2.0, 8.0}) {
        const Reached own = run({.name = "",
                                 .hidden = {64, 64},
                                 .length = steps / usual,
                                 .rate = rate,
                                 .decay = decay,
                                 .preconditioned = preconditioned});
        if (own.loss < best.loss) best = {own.loss, own.seconds, steps};
      }
    }
    return best;
  }

 private:
  Reached run(const automatic::Recipe& recipe) {
    std::array members{maker_.make(recipe, rows_.rows(), Random(0)),
                       maker_.make(recipe, rows_.rows(), Random(1))};
    const double start = cpu_seconds();
    engine_->advance(members, SIZE_MAX, Precision::mixed);
    Reached mean{0, (cpu_seconds() - start) / 2};
    for (const Trainee& member : members) {
      const auto outputs =
          backend_->load(unseen_, nullptr)->outputs(member.learned, Precision::mixed);
      mean.loss += held_out_.evaluate(outputs).loss / 2;
    }
    return mean;
  }

  AutomaticMethod method_;
  automatic::Settings settings_;
  FitOptions options_;
  Prepared prepared_;
  TableRows rows_;
  TableRows unseen_;
  HeldOutRows held_out_;
  std::unique_ptr<Backend> backend_;
  Job job_;
  automatic::Checkpoint checkpoint_{method_, job_};
  automatic::ProgressLog progress_{job_};
  automatic::Context context_;
  automatic::TraineeMaker maker_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace

void measure_preconditioner(std::span<const DevelopmentTable> tables) {
  constexpr double kAdamSteps = 4000;
  fmt::print("| Table | Adam's loss | SOAP's loss | SOAP's steps | Share of Adam's time |\n");
  fmt::print("|---|---|---|---|---|\n");
  for (const DevelopmentTable& table : tables) {
    Trainings trainings(table);
    const Reached adam = trainings.tuned(false, kAdamSteps);
    Reached soap;
    for (const double steps : {400, 800, 1200, 2000, 4000}) {
      soap = trainings.tuned(true, steps);
      if (soap.loss <= adam.loss) break;
    }
    fmt::print("| {} | {:.4g} | {:.4g} | {} | {:.2f} |\n", table.name, adam.loss, soap.loss,
               soap.steps, soap.seconds / adam.seconds);
  }
}

}  // namespace growmlp::bench
