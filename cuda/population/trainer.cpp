#include "population/trainer.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <utility>

#include "population/kernels.hpp"

namespace growmlp::cuda {
namespace {

/// A round takes at most so many steps, and draws at most about so many rows.
constexpr size_t kMostStepsPerRound = 256;
constexpr size_t kMostRowsPerRound = size_t{1} << 24U;
/// So many members fill any device, even in large tiles.
constexpr size_t kLargePopulation = 64;

}  // namespace

/// One call of `advance`.
template <class Real>
class Trainer::Call {
 public:
  Call(Trainer& trainer, std::span<Trainee> members, size_t steps)
      : trainer_(trainer), stream_(trainer.stream_) {
    for (Trainee& member : members) {
      if (!member.running() || (steps == 0 && !member.state)) continue;
      if (member.state && dynamic_cast<DeviceMember<Real>*>(member.state.get()) == nullptr)
        throw std::invalid_argument("a member must go on in one back end and precision");
      check_has_rows(member, trainer.present_parts_);
      entries_.push_back({&member, std::min(steps, member.schedule.steps - member.steps_taken)});
    }
  }

  void run() {
    if (entries_.empty()) return;
    const Drain drain(stream_);
    start_new_members();
    // Those that end sooner drop off the end of each launch.
    std::ranges::stable_sort(entries_, std::greater{}, &Entry::steps);
    write_tasks();
    for (; round_.first_step < entries_[0].steps; round_.first_step += round_.most_steps)
      launch_round();
    trainer_.phases_.start<Real>(stream_, {round_, nullptr, Phase::closing}, running_at(0));
    collect();
  }

 private:
  struct Entry {
    Trainee* member;
    size_t steps;

    DeviceMember<Real>& own() const { return static_cast<DeviceMember<Real>&>(*member->state); }
    bool reports() const {
      return (steps > 0 || own().unreported > 0) &&
             (member->reports || member->steps_taken + steps == member->schedule.steps);
    }
  };

  void start_new_members() {
    const auto memory = std::make_shared<Buffer>();
    std::vector<std::pair<Trainee*, std::unique_ptr<TrainingState>>> started;
    for (const auto& [member, steps] : entries_) {
      if (member->state) continue;
      Program program =
          write_program(member->learned, &member->schedule, member->schedule.batch_rows,
                        trainer_.large_tiles_ || entries_.size() >= kLargePopulation);
      started.emplace_back(member, std::make_unique<DeviceMember<Real>>(
                                       member->learned, std::move(program), image_, memory));
    }
    image_.upload(stream_, *memory);
    for (auto& [member, state] : started) member->state = std::move(state);
  }

  void write_tasks() {
    size_t batch_rows = 0;
    size_t scratch_size = 0;
    for (const Entry& entry : entries_) {
      batch_rows += entry.own().program().places.batch_rows;
      scratch_size += entry.own().program().scratch_size;
    }
    const size_t steps = std::clamp<size_t>(
        std::min(kMostRowsPerRound / batch_rows, entries_[0].steps), 1, kMostStepsPerRound);
    auto* scratch = trainer_.scratch_.reserve<Real>(scratch_size);
    auto* rows = trainer_.batches_.reserve<unsigned>(steps * batch_rows);
    auto* plans = trainer_.plans_.reserve<StepPlan>(steps * entries_.size());
    auto* loss = trainer_.results_.reserve(entries_.size());
    std::vector<Phases::Part> parts;
    for (const Entry& entry : entries_) {
      const Trainee& member = *entry.member;
      DeviceMember<Real>& own = entry.own();
      own.set_mask(stream_, member.learned.network.shape);
      own.teacher = trainer_.upload_once(member.teacher_outputs);
      Task<Real>& task = tasks_.emplace_back(own.task());
      task.scratch = std::exchange(scratch, scratch + own.program().scratch_size);
      task.steps = entry.steps;
      task.rows = std::exchange(rows, rows + steps * task.batch_rows);
      task.plans = std::exchange(plans, plans + steps);
      task.schedule = member.schedule;
      task.steps_taken = member.steps_taken;
      task.seed = member.seed;
      task.training_parts = member.training_parts;
      task.objective = member.objective;
      task.teacher = own.teacher ? own.teacher->copy.data() : nullptr;
      task.loss = loss++;
      parts.push_back(own.part());
    }
    trainer_.phases_.assign(stream_, parts);
    round_ = trainer_.round_of<Real>(tasks_, steps);
  }

  size_t running_at(size_t step) const {
    return std::ranges::count_if(entries_, [&](const Entry& each) { return each.steps > step; });
  }

  /// How many stretches of a shuffle should hold the rows of any task's round.
  size_t stretches() const {
    constexpr double kMargin = 1.25;
    const size_t rows = round_.rows.count;
    const std::uint32_t present = trainer_.present_parts_;
    double most = 0;
    for (const Task<Real>& task : tasks_) {
      most =
          std::max(most, static_cast<double>(round_.steps_of(task)) * task.batch_rows *
                             std::popcount(present) / std::popcount(present & task.training_parts));
    }
    const double places =
        most * static_cast<double>(std::bit_ceil(rows)) / static_cast<double>(rows);
    return static_cast<size_t>(kMargin * places / kStretchPlaces) + 1;
  }

  /// What any of the first so many members does in a step.
  StepPlan joint_plan(size_t step, size_t members) const {
    StepPlan joint{};
    for (size_t k = 0; k < members; ++k) {
      const Task<Real>& task = tasks_[k];
      if (k > 0 && task.steps_taken == tasks_[k - 1].steps_taken &&
          task.schedule.preconditioned == tasks_[k - 1].schedule.preconditioned)
        continue;
      const StepPlan plan = plan_step(task.schedule, task.steps_taken + step);
      joint.observes = joint.observes || plan.observes;
      joint.power_iterations = std::max(joint.power_iterations, plan.power_iterations);
    }
    return joint;
  }

  void launch_round() {
    const size_t drawing = running_at(round_.first_step);
    const size_t stretches = this->stretches();
    draw_batches(stream_, round_, drawing, stretches,
                 trainer_.counts_.template reserve<unsigned>(drawing * stretches));
    for (unsigned step = 0; step < round_.steps_of(tasks_[0]); ++step) {
      const size_t members = running_at(round_.first_step + step);
      const StepPlan plan = joint_plan(round_.first_step + step, members);
      const auto start = [&](Phase first, Phase last, unsigned iteration) {
        for (auto index = static_cast<size_t>(first); index <= static_cast<size_t>(last); ++index) {
          const auto phase = static_cast<Phase>(index);
          if (is_due(phase, plan, iteration)) {
            trainer_.phases_.start<Real>(stream_, {round_, nullptr, phase, step, iteration},
                                         members);
          }
        }
      };
      start(round_.first_step + step == 0 ? Phase::opening : Phase::pass, Phase::observe, 0);
      for (unsigned iteration = 0; iteration < plan.power_iterations; ++iteration)
        start(Phase::multiply_bases, Phase::carry_right, iteration);
      start(Phase::rotate_left, Phase::return_right, 0);
    }
  }

  void collect() {
    size_t numbers = 0;
    for (const Entry& entry : entries_) numbers += entry.reports() ? entry.own().report_size() : 0;
    double* losses = trainer_.inbound_.reserve(entries_.size() + numbers);
    stream_.download(losses, trainer_.results_.data(), entries_.size());
    std::vector<const Real*> states(entries_.size());
    auto* next = reinterpret_cast<Real*>(losses + entries_.size());
    for (size_t k = 0; k < entries_.size(); ++k) {
      if (!entries_[k].reports()) continue;
      stream_.download(next, tasks_[k].state, entries_[k].own().report_size());
      states[k] = std::exchange(next, next + entries_[k].own().report_size());
    }
    stream_.wait();
    for (size_t k = 0; k < entries_.size(); ++k) {
      const auto& [member, steps] = entries_[k];
      DeviceMember<Real>& own = entries_[k].own();
      double loss = steps > 0 ? losses[k] / tasks_[k].batch_rows : 0;
      if (states[k] != nullptr && std::isfinite(loss) && !own.report(states[k], *member))
        loss = NAN;
      own.unreported = states[k] == nullptr ? own.unreported + steps : 0;
      if (steps > 0 || std::isnan(loss)) finish_call(*member, steps, loss);
    }
  }

  Trainer& trainer_;
  const Stream& stream_;
  std::vector<Entry> entries_;
  Image image_;
  std::vector<Task<Real>> tasks_;
  Round<Real> round_;
};

std::shared_ptr<TeacherOutputs> Trainer::upload_once(std::span<const double> teacher_outputs) {
  if (teacher_outputs.empty()) return nullptr;
  std::erase_if(teachers_, [](const auto& each) { return each.expired(); });
  for (const auto& each : teachers_) {
    if (each.lock()->source.data() == teacher_outputs.data()) return each.lock();
  }
  auto teacher = std::make_shared<TeacherOutputs>();
  teacher->source = teacher_outputs;
  stream_.upload(teacher->copy.reserve(teacher_outputs.size()), teacher_outputs.data(),
                 teacher_outputs.size());
  teachers_.push_back(teacher);
  return teacher;
}

template <class Real>
Round<Real> Trainer::round_of(std::span<const Task<Real>> tasks, size_t most_steps) {
  Buffer& packed = packed_[std::is_same_v<Real, double> ? 1 : 0];
  if (packed.bytes() == 0)
    pack_rows(stream_, rows_, packed.reserve<Real>(rows_.count * rows_.columns.count));
  auto* on_device = tasks_.reserve<Task<Real>>(tasks.size());
  stream_.upload(on_device, tasks.data(), tasks.size());
  return {on_device, rows_, packed.data<Real>(), 0, static_cast<unsigned>(most_steps)};
}

template <class Real>
void Trainer::advance(std::span<Trainee> members, size_t steps) {
  Call<Real>(*this, members, steps).run();
}

template <class Real>
std::vector<double> Trainer::outputs(const CurvedNetwork& network) {
  const size_t count = rows_.count * rows_.targets;
  if (count == 0) return {};
  // The signals of a batch should stay in the device's cache.
  constexpr size_t kMostSignals = size_t{1} << 22U;
  constexpr size_t kFewestRows = 32;
  const size_t batch_rows = std::min(
      rows_.count, std::max(kMostSignals / network.network.shape.signal_count(), kFewestRows));
  Image image;
  const DeviceMember<Real> own(network, write_program(network, nullptr, batch_rows, true), image,
                               predictor_);
  std::vector<Real> outputs(count);
  Task<Real> task;
  const Drain drain(stream_);
  image.upload(stream_, *predictor_);
  task = own.task();
  task.scratch = scratch_.reserve<Real>(own.program().scratch_size);
  task.outputs = results_.reserve<Real>(count);
  phases_.assign(stream_, std::array{own.part()});
  const Round<Real> round = round_of<Real>({&task, 1}, 0);
  for (unsigned step = 0; step * batch_rows < rows_.count; ++step)
    phases_.start<Real>(stream_, {round, nullptr, Phase::pass, step}, 1);
  stream_.download(outputs.data(), results_.data<Real>(), count);
  stream_.wait();
  return {outputs.begin(), outputs.end()};
}

template void Trainer::advance<double>(std::span<Trainee>, size_t);
template void Trainer::advance<float>(std::span<Trainee>, size_t);
template std::vector<double> Trainer::outputs<double>(const CurvedNetwork&);
template std::vector<double> Trainer::outputs<float>(const CurvedNetwork&);

}  // namespace growmlp::cuda
