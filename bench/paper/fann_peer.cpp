#include "fann_peer.hpp"

#ifdef GROWMLP_HAS_FANN
#include <floatfann.h>

#include <algorithm>
#include <chrono>
#include <memory>

namespace growmlp::paper {

std::optional<PeerRun> run_fann_cascade(const MemoryRows& rows, unsigned seed, bool small_pool) {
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
  // FANN halves a symmetric output's error, so a wrong sign is an error of 0.5.
  fann_set_train_stop_function(network, FANN_STOPFUNC_BIT);
  fann_set_bit_fail_limit(network, 0.5F);
  if (small_pool) {
    fann_activationfunc_enum sigmoid = FANN_SIGMOID_SYMMETRIC;
    fann_set_cascade_activation_functions(network, &sigmoid, 1);
  }

  const auto start = std::chrono::steady_clock::now();
  fann_cascadetrain_on_data(network, data.get(), kMostUnits, 0, 0);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  bool solved = true;
  for (size_t row = 0; row < rows.rows(); ++row) {
    solved = solved && *fann_run(network, data->input[row]) * data->output[row][0] > 0;
  }
  return PeerRun{solved, fann_get_total_connections(network), elapsed.count()};
}

}  // namespace growmlp::paper

#else

std::optional<growmlp::paper::PeerRun> growmlp::paper::run_fann_cascade(const MemoryRows& /*rows*/,
                                                                        unsigned /*seed*/,
                                                                        bool /*small_pool*/) {
  return std::nullopt;
}

#endif
