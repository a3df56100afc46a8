#include "fann_peer.hpp"

#ifdef GROWMLP_HAS_FANN
#include <floatfann.h>

#include <algorithm>
#include <chrono>
#include <memory>

namespace growmlp::paper {

namespace {

struct Watch {
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  PeerRun run;
};

int after_each_unit(fann* network, fann_train_data* data, unsigned /*most_units*/,
                    unsigned /*interval*/, float /*goal*/, unsigned /*epochs*/) {
  auto& [start, run] = *static_cast<Watch*>(fann_get_user_data(network));
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  run = {true, fann_get_total_connections(network), elapsed.count()};
  for (unsigned row = 0; row < data->num_data; ++row) {
    run.solved = run.solved && *fann_run(network, data->input[row]) * data->output[row][0] > 0;
  }
  return run.solved ? -1 : 0;
}

}  // namespace

std::optional<PeerRun> run_fann_cascade(const MemoryRows& rows, unsigned seed) {
  constexpr unsigned kMostUnits = 40;
  const std::unique_ptr<fann_train_data, void (*)(fann_train_data*)> data(
      fann_create_train(rows.rows(), rows.inputs(), 1), fann_destroy_train);
  for (size_t row = 0; row < rows.rows(); ++row) {
    std::ranges::copy(rows.inputs_of(row), data->input[row]);
    data->output[row][0] = rows.targets_of(row)[0] > 0.5 ? 1 : -1;
  }
  const std::unique_ptr<fann, void (*)(fann*)> owner(
      fann_create_shortcut(2, static_cast<unsigned>(rows.inputs()), 1U), fann_destroy);
  fann* network = owner.get();
  srand(seed);  // FANN draws from rand, and has just seeded it from the system.
  fann_randomize_weights(network, -0.1F, 0.1F);
  fann_set_training_algorithm(network, FANN_TRAIN_RPROP);
  fann_set_activation_function_output(network, FANN_SIGMOID_SYMMETRIC);
  fann_set_train_error_function(network, FANN_ERRORFUNC_LINEAR);
  fann_set_train_stop_function(network, FANN_STOPFUNC_MSE);

  Watch watch;
  fann_set_user_data(network, &watch);
  fann_set_callback(network, after_each_unit);
  fann_cascadetrain_on_data(network, data.get(), kMostUnits, 1, 0);
  return watch.run;
}

}  // namespace growmlp::paper

#else

std::optional<growmlp::paper::PeerRun> growmlp::paper::run_fann_cascade(const MemoryRows& /*rows*/,
                                                                        unsigned /*seed*/) {
  return std::nullopt;
}

#endif
