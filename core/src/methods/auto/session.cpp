#include "methods/auto/session.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "optim/deep_gauss_newton.hpp"
#include "support/fingerprint.hpp"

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

bool same_lengths(std::span<const std::vector<double>> a, std::span<const std::vector<double>> b) {
  return std::ranges::equal(a, b, {}, &std::vector<double>::size, &std::vector<double>::size);
}

}  // namespace

bool Session::resumes_growth() const {
  return !checkpoint_.steps().empty() && !checkpoint_.steps()[0].key;
}

void Session::report(size_t units, std::optional<double> error) const {
  job_.report({units, share_, job_.table.rows(), error});
}

double Session::seconds_left() const {
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
  return share_ * method_.max_seconds.value_or(INFINITY) - spent.count();
}

bool Session::out_of_time() {
  bool late = (method_.interrupted && method_.interrupted()) || seconds_left() < 0;
  // Clocks differ, and all processes must stop at the same step.
  if (job_.cluster != nullptr && (method_.max_seconds || method_.interrupted))
    late = job_.cluster->any(late);
  hurried_ = hurried_ || late;
  return late;
}

std::optional<StopReason> Session::early_end() const {
  if (!hurried_) return std::nullopt;
  return method_.interrupted && method_.interrupted() ? StopReason::interrupted
                                                      : StopReason::time_limit;
}

std::string Session::next_key(std::span<const std::vector<double>> starts,
                              std::span<const double> lessons) {
  Fingerprint hash;
  hash.add(std::uint64_t{trainings_++});
  for (size_t k = 0; k < starts.size() && checkpoint_.enabled(); ++k) {
    for (const double number : starts[k]) hash.add(number);
  }
  for (size_t i = 0; i < lessons.size() && checkpoint_.enabled(); ++i) hash.add(lessons[i]);
  return fmt::format("{:016x}", hash.value());
}

const Checkpoint::Step* Session::recall(const std::string& key,
                                        std::span<const std::vector<double>> starts) const {
  const auto found = std::ranges::find(checkpoint_.steps(), key, &Checkpoint::Step::key);
  const bool usable =
      !hurried_ && found != checkpoint_.steps().end() && same_lengths(found->weights, starts);
  return usable ? &*found : nullptr;
}

/// A step of version 1 does not say what it trained on. It was this training if its weights give
/// its own losses again, on these rows, folds and penalties.
bool Session::recall_unkeyed(const Workbench& bench, std::span<Learner> learners,
                             Objective objective) {
  const auto near = [](double a, double b) {
    return std::abs(a - b) <= 1e-7 * std::abs(b) + 1e-14;
  };
  const std::vector<Checkpoint::Step>& steps = checkpoint_.steps();
  reused_.resize(steps.size());
  for (size_t index = 0; index < steps.size() && !steps[index].key; ++index) {
    const Checkpoint::Step& step = steps[index];
    if (reused_[index] || step.rows != bench.rows.rows() ||
        !same_lengths(step.weights, weights_of(learners)))
      continue;
    std::vector<Learner> saved(learners.begin(), learners.end());
    for (size_t k = 0; k < saved.size(); ++k) saved[k].network.weights = step.weights[k];
    measure(bench, saved, objective);
    if (!std::ranges::equal(saved, step.losses, [&](const Learner& now, const Losses& then) {
          return near(now.losses.training, then.training) &&
                 near(now.losses.held_out, then.held_out);
        }))
      continue;
    std::ranges::move(saved, learners.begin());
    return reused_[index] = true;
  }
  return false;
}

void Session::optimise(const Workbench& bench, std::span<Learner> learners, Objective objective,
                       size_t evaluations, double noise) {
  // BFGS converges further than L-BFGS, but its step costs the square of the weight count.
  constexpr size_t kMostBfgsWeights = 400;
  constexpr size_t kMostMarquardtWeights = 1000;
  constexpr size_t kMostMarquardtWork = 1'000'000'000;
  const Architecture& shape = learners[0].network.shape;
  if (is_smooth_stack(shape)) {
    for (Learner& learner : learners) {
      follow_deep_gauss_newton(job_.backend, bench.rows, learner, evaluations,
                               [this] { return out_of_time(); });
    }
    return measure(bench, learners, objective);
  }
  const size_t weights = shape.output().offset;
  const bool whole_matrix =
      !classifies() && objective == Objective::criterion && weights <= kMostBfgsWeights;
  Training training{.objective = objective,
                    .optimiser = whole_matrix ? Optimiser::bfgs : Optimiser::lbfgs,
                    .evaluations = evaluations,
                    .tolerance = 2e-3,
                    .precision = job_.options.precision.value_or(
                        noise < settings_.low_noise ? Precision::float64 : Precision::mixed),
                    .should_stop = [this] { return out_of_time(); }};
  growmlp::train(bench, learners, training);
  if (noise < settings_.noiseless && shape.hidden().size() == 1 && weights > 0 &&
      objective == Objective::criterion && weights <= kMostMarquardtWeights &&
      bench.rows.rows() * weights * weights <= kMostMarquardtWork) {
    training.optimiser = Optimiser::levenberg_marquardt;
    training.evaluations = evaluations / 6;
    training.tolerance = 1e-2;
    growmlp::train(bench, learners, training);
  }
}

void Session::train(const Workbench& bench, std::span<Learner> learners, Objective objective,
                    size_t evaluations, double noise) {
  const std::vector<std::vector<double>> starts = weights_of(learners);
  const std::string key = next_key(starts);
  if (const Checkpoint::Step* step = recall(key, starts)) {
    for (size_t k = 0; k < learners.size(); ++k) {
      std::tie(learners[k].network.weights, learners[k].losses) =
          std::tie(step->weights[k], step->losses[k]);
    }
    return;
  }
  if (!hurried_ && recall_unkeyed(bench, learners, objective)) return;

  optimise(bench, learners, objective, evaluations, noise);
  if (hurried_ || !checkpoint_.enabled()) return;
  Checkpoint::Step step{key, bench.rows.rows(), weights_of(learners)};
  for (const Learner& learner : learners) step.losses.push_back(learner.losses);
  checkpoint_.record(std::move(step));
}

/// A schedule that is merely cut off ends at a high rate, far from where it would have settled.
void Session::shorten_to_fit(std::span<Trainee> members, double seconds_per_work) {
  double share = std::clamp(seconds_left() / (seconds_per_work * work_left(members)), 0.0, 1.0);
  if (job_.cluster != nullptr) {
    job_.cluster->sum({&share, 1});
    share /= static_cast<double>(job_.cluster->size());
  }
  if (!(share < 1)) return;
  hurried_ = true;
  for (Trainee& member : members) {
    if (!member.running()) continue;
    const auto left = static_cast<double>(member.schedule.steps - member.steps_taken);
    member.schedule.steps = member.steps_taken + static_cast<size_t>(std::ceil(share * left));
  }
}

void Session::train(std::span<Trainee> members, const Course& course) {
  // A call takes some tens of milliseconds on a thread, so that a fit can be stopped promptly.
  constexpr double kWorkPerCall = 1e9;
  constexpr double kMostStepsPerCall = 512;
  constexpr double kStepsPerGpuCall = 128;
  const bool prunes = static_cast<bool>(course.prune);
  const auto all_numbers = [&] {
    std::vector<std::vector<double>> numbers;
    for (size_t k = 0; k < members.size() && checkpoint_.enabled(); ++k)
      numbers.push_back(numbers_of(members[k], prunes));
    return numbers;
  };
  const std::vector<std::vector<double>> starts = all_numbers();
  const std::string key = next_key(starts, members[0].teacher_outputs);
  const Checkpoint::Step* recalled = recall(key, starts);
  for (size_t k = 0; recalled != nullptr && k < members.size(); ++k)
    restore(members[k], recalled->weights[k], recalled->losses[k].training);

  const double work = work_left(members);
  Engine* engine = nullptr;
  while (std::ranges::any_of(members, &Trainee::running) && !out_of_time()) {
    const auto steps = static_cast<size_t>(
        job_.backend.accelerator_bytes() > 0
            ? kStepsPerGpuCall
            : std::clamp(kWorkPerCall / work_left(members, 1), 4.0, kMostStepsPerCall));
    const double before = work_left(members);
    const double time_before = seconds_left();
    engine = &course.engine();
    engine->advance(members, course.steps_per_call > 0 ? course.steps_per_call : steps,
                    precision());
    const double pace = (time_before - seconds_left()) / (before - work_left(members));
    if (method_.max_seconds && before < work) shorten_to_fit(members, pace);
    if (prunes) course.prune();
  }
  if (engine != nullptr && std::ranges::any_of(members, &Trainee::running)) {
    // Those that were cut off may not have reported yet.
    for (Trainee& member : members) member.reports = true;
    engine->advance(members, 0, precision());
  }
  Checkpoint::Step step{key, job_.table.rows(), all_numbers()};
  for (Trainee& member : members) {
    member.state.reset();
    if (prunes) mask_zeros(member.learned.network);
    step.losses.push_back({member.loss});
  }
  if (recalled == nullptr && !hurried_) checkpoint_.record(std::move(step));
}

}  // namespace growmlp::automatic
