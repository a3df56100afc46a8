#include "methods/auto/training/trainer.hpp"

#include <algorithm>

#include "engine/threads.hpp"
#include "optim/deep_gauss_newton.hpp"

namespace growmlp::automatic {
namespace {

/// Multiply-adds of a forward pass, as a measure of a step's time.
double work_per_step(const Trainee& member) {
  return static_cast<double>(member.schedule.batch_rows * member.learned.network.weights.size());
}

double work_left(std::span<const Trainee> members, size_t most_steps = SIZE_MAX) {
  double work = 0;
  for (const Trainee& member : members) {
    if (!member.running()) continue;
    const size_t steps = std::min(most_steps, member.schedule.steps - member.steps_taken);
    work += work_per_step(member) * static_cast<double>(steps);
  }
  return work;
}

/// A member as a checkpoint holds it: weights, heights, and then any saliency.
std::vector<double> numbers_of(const Trainee& member, bool with_saliency) {
  std::vector<double> numbers = member.learned.network.weights;
  for (const InputCurve& each : member.learned.curves)
    numbers.insert(numbers.end(), each.curve.heights.begin(), each.curve.heights.end());
  const size_t length =
      numbers.size() + (with_saliency ? member.learned.network.weights.size() : 0);
  numbers.insert(numbers.end(), member.saliency.begin(), member.saliency.end());
  numbers.resize(length);
  return numbers;
}

void restore(Trainee& member, std::span<const double> numbers, double loss) {
  const auto take = [&](std::vector<double>& to) {
    std::copy_n(numbers.begin(), to.size(), to.begin());
    numbers = numbers.subspan(to.size());
  };
  take(member.learned.network.weights);
  for (InputCurve& each : member.learned.curves) take(each.curve.heights);
  member.saliency.assign(numbers.begin(), numbers.end());
  member.steps_taken = member.schedule.steps;
  member.loss = loss;
}

/// A checkpoint holds no masks, so a weight of exactly zero always counts as pruned.
void mask_zeros(Network& network) {
  const Architecture& shape = network.shape;
  std::vector<std::uint8_t> mask(shape.weight_count());
  for (const PlacedLayer& layer : shape.layers()) {
    for (size_t i = layer.offset; i < layer.row(layer.units); ++i)
      mask[i] = (i - layer.offset) % layer.width == 0 || network.weights[i] != 0 ? 1 : 0;
  }
  network.shape = {shape.inputs(), {shape.layers().begin(), shape.layers().end()}, std::move(mask)};
}

std::vector<std::vector<double>> weights_of(std::span<const Learner> learners) {
  std::vector<std::vector<double>> weights;
  for (const Learner& learner : learners) weights.push_back(learner.network.weights);
  return weights;
}

void optimise(const Context& context, const Workbench& bench, std::span<Learner> learners,
              const FullBatch& search, const std::function<bool()>& should_stop) {
  // BFGS converges further than L-BFGS, but its step costs the square of the weight count.
  constexpr size_t kMostBfgsWeights = 400;
  constexpr size_t kMostMarquardtWeights = 1000;
  constexpr size_t kMostMarquardtWork = 1'000'000'000;
  const Architecture& shape = learners[0].network.shape;
  const auto [objective, evaluations, noise, all_layers_by_marquardt] = search;
  if (all_layers_by_marquardt) {
    for (Learner& learner : learners) {
      follow_deep_gauss_newton(
          context.job.backend, bench.rows, learner, evaluations,
          context.job.options.precision.value_or(
              noise < context.settings.noiseless ? Precision::float64 : Precision::mixed),
          should_stop);
    }
    return measure(bench, learners, objective);
  }
  const size_t weights = shape.output().offset;
  const bool whole_matrix =
      !context.classifies() && objective == Objective::criterion && weights <= kMostBfgsWeights;
  Training training{.objective = objective,
                    .optimiser = whole_matrix ? Optimiser::bfgs : Optimiser::lbfgs,
                    .evaluations = evaluations,
                    .tolerance = 2e-3,
                    .precision = context.job.options.precision.value_or(
                        noise < context.settings.low_noise ? Precision::float64 : Precision::mixed),
                    .should_stop = should_stop};
  growmlp::train(bench, learners, training);
  if (noise < context.settings.noiseless && shape.hidden().size() == 1 && weights > 0 &&
      objective == Objective::criterion && weights <= kMostMarquardtWeights &&
      bench.rows.rows() * weights * weights <= kMostMarquardtWork) {
    training.optimiser = Optimiser::levenberg_marquardt;
    training.evaluations = evaluations / 6;
    training.tolerance = 1e-2;
    growmlp::train(bench, learners, training);
  }
}

/// A schedule that is merely cut off ends at a high rate, far from where it would have settled.
/// Returns whether any was shortened.
bool shorten_to_fit(const Context& context, const Deadline& deadline, std::span<Trainee> members,
                    double seconds_per_work) {
  double share =
      std::clamp(deadline.seconds_left() / (seconds_per_work * work_left(members)), 0.0, 1.0);
  if (context.job.cluster != nullptr) {
    context.job.cluster->sum({&share, 1});
    share /= static_cast<double>(context.job.cluster->size());
  }
  if (!(share < 1)) return false;
  for (Trainee& member : members) {
    if (!member.running()) continue;
    const auto left = static_cast<double>(member.schedule.steps - member.steps_taken);
    member.schedule.steps = member.steps_taken + static_cast<size_t>(std::ceil(share * left));
  }
  return true;
}

/// Returns false if the deadline cut the training short.
bool run_schedules(const Context& context, const Deadline& deadline, std::span<Trainee> members,
                   const Minibatches& batches) {
  // A call takes some tens of milliseconds on a thread, so that a fit can be stopped promptly.
  constexpr double kWorkPerCall = 1e9;
  constexpr double kMostStepsPerCall = 512;
  constexpr double kStepsPerGpuCall = 128;
  bool shortened = false;
  const double work = work_left(members);
  const bool on_gpu = context.job.backend.accelerator_bytes() > 0;
  Engine* engine = nullptr;
  while (std::ranges::any_of(members, &Trainee::running) && !deadline.passed()) {
    const auto steps = static_cast<size_t>(
        on_gpu ? kStepsPerGpuCall
               : std::clamp(kWorkPerCall / work_left(members, 1), 4.0, kMostStepsPerCall));
    const double before = work_left(members);
    const double time_before = deadline.seconds_left();
    engine = &batches.engine();
    engine->advance(members, batches.steps_per_call > 0 ? batches.steps_per_call : steps,
                    context.precision());
    const double pace = (time_before - deadline.seconds_left()) / (before - work_left(members));
    if (context.method.max_seconds && before < work && work_left(members) < before)
      shortened = shorten_to_fit(context, deadline, members, pace) || shortened;
    if (batches.prune) batches.prune();
  }
  const bool cut_off = std::ranges::any_of(members, &Trainee::running);
  if (engine != nullptr && cut_off) {
    // Those that were cut off may not have reported yet.
    for (Trainee& member : members) member.reports = true;
    engine->advance(members, 0, context.precision());
  }
  return !shortened && !cut_off;
}

}  // namespace

void train(const Context& context, const Deadline& deadline, const Workbench& bench,
           std::span<Learner> learners, const FullBatch& search) {
  Checkpoint& checkpoint = context.checkpoint;
  if (const Checkpoint::Step* saved = checkpoint.begin_training(weights_of(learners))) {
    for (size_t k = 0; k < learners.size(); ++k) {
      learners[k].network.weights = saved->weights[k];
      learners[k].losses = saved->losses[k];
    }
    return;
  }
  bool stopped = false;
  optimise(context, bench, learners, search, [&] { return stopped = deadline.passed(); });
  if (stopped) {
    context.progress.note_cut_short();
    return checkpoint.abandon_training();
  }
  Checkpoint::Step step{.rows = bench.rows.rows(), .weights = weights_of(learners)};
  for (const Learner& learner : learners) step.losses.push_back(learner.losses);
  checkpoint.end_training(std::move(step));
}

void train(const Context& context, const Deadline& deadline, std::span<Trainee> members,
           const Minibatches& batches) {
  Checkpoint& checkpoint = context.checkpoint;
  const bool prunes = static_cast<bool>(batches.prune);
  const auto all_numbers = [&] {
    std::vector<std::vector<double>> numbers;
    for (size_t k = 0; k < members.size() && checkpoint.enabled(); ++k)
      numbers.push_back(numbers_of(members[k], prunes));
    return numbers;
  };
  if (const auto* saved = checkpoint.begin_training(all_numbers(), members[0].teacher_outputs)) {
    for (size_t k = 0; k < members.size(); ++k)
      restore(members[k], saved->weights[k], saved->losses[k].training);
  } else if (run_schedules(context, deadline, members, batches)) {
    Checkpoint::Step step{.rows = context.job.table.rows(), .weights = all_numbers()};
    for (const Trainee& member : members) step.losses.push_back({member.loss});
    checkpoint.end_training(std::move(step));
  } else {
    context.progress.note_cut_short();
    checkpoint.abandon_training();
  }
  for (Trainee& member : members) {
    member.state.reset();
    if (prunes) mask_zeros(member.learned.network);
  }
}

void beside_training(const Context& context, const Deadline& deadline,
                     const std::function<void()>& training,
                     const std::function<void(size_t, const std::function<bool()>&)>& other) {
  const size_t threads = context.job.threads();
  // Only the fit's own thread may ask the other processes, or the user, whether to stop.
  if (threads == 1 || context.job.cluster != nullptr) {
    training();
    return other(threads, [&] { return deadline.passed(); });
  }
  std::atomic<bool> stopped = false;
  const auto stops = [&] { return stopped || deadline.seconds_left() < 0; };
  side_by_side(
      threads,
      [&] {
        try {
          training();
        } catch (...) {
          stopped = true;
          throw;
        }
        stopped = deadline.passed();
      },
      [&](size_t own) { other(own, stops); });
}

}  // namespace growmlp::automatic
