#include "population/trainer.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "population/kernels.hpp"

namespace growmlp::cuda {
namespace {

/// With a wider hidden layer, one block would take longer over a step than some forty launches do.
/// This is an estimate.
constexpr size_t kWidestFused = 160;
/// A launch takes at most so many steps, which keeps it short of a display's watchdog, and draws at
/// most about so many rows.
constexpr size_t kMostStepsPerLaunch = 256;
constexpr size_t kMostRowsPerLaunch = size_t{1} << 24U;
/// Scratch starts on multiples of this many numbers.
constexpr size_t kScratchAlignment = 64;

size_t scratch_of(const Program& program) {
  return divide_up(program.scratch_size(), kScratchAlignment) * kScratchAlignment;
}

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
    // The longest work starts first, so that the blocks end together.
    std::ranges::stable_sort(entries_, {}, [](const Entry& entry) {
      const bool wide = entry.own().wide();
      const size_t work =
          entry.own().program().batch_rows * entry.member->learned.network.weights.size();
      return std::pair(wide,
                       wide ? 0 : -static_cast<double>(work) * static_cast<double>(entry.steps));
    });
    fused_ =
        std::ranges::count(entries_, false, [](const Entry& each) { return each.own().wide(); });
    write_tasks();
    const size_t most = std::ranges::max(entries_, {}, &Entry::steps).steps;
    for (round_.first_step = 0; round_.first_step < most; round_.first_step += round_.most_steps)
      launch_round();
    collect();
  }

 private:
  struct Entry {
    Trainee* member;
    size_t steps;

    DeviceMember<Real>& own() const { return static_cast<DeviceMember<Real>&>(*member->state); }
    bool reports() const {
      return (steps > 0 || own().lags) &&
             (member->reports || member->steps_taken + steps == member->schedule.steps);
    }
  };

  void start_new_members() {
    const auto memory = std::make_shared<Buffer>();
    std::vector<std::pair<Trainee*, std::unique_ptr<TrainingState>>> started;
    for (const auto& [member, steps] : entries_) {
      if (member->state) continue;
      const bool wide = !trainer_.allow_fused_ ||
                        std::ranges::any_of(member->learned.network.shape.hidden(),
                                            [](const Layer& l) { return l.units > kWidestFused; });
      started.emplace_back(member, std::make_unique<DeviceMember<Real>>(
                                       member->learned, &member->schedule, wide, image_, memory));
    }
    image_.upload(stream_, *memory);
    for (auto& [member, state] : started) member->state = std::move(state);
  }

  void write_tasks() {
    size_t batch_rows = 0;
    size_t scratch_size = 0;
    for (const Entry& entry : entries_) {
      batch_rows += entry.own().program().batch_rows;
      scratch_size += scratch_of(entry.own().program());
    }
    const size_t steps =
        std::clamp<size_t>(kMostRowsPerLaunch / batch_rows, 1, kMostStepsPerLaunch);
    auto* scratch = trainer_.scratch_.reserve<Real>(scratch_size);
    auto* rows = trainer_.batches_.reserve<unsigned>(steps * batch_rows);
    auto* plans = trainer_.plans_.reserve<StepPlan>(steps * entries_.size());
    auto* loss = trainer_.results_.reserve(entries_.size());
    const size_t room = shared_room<Real>(stream_, fused_);
    for (const Entry& entry : entries_) {
      const Trainee& member = *entry.member;
      DeviceMember<Real>& own = entry.own();
      own.set_mask(stream_, member.learned.network.shape);
      own.teacher = trainer_.upload_once(member.teacher_outputs);
      Task<Real>& task = tasks_.emplace_back(own.task());
      task.scratch = std::exchange(scratch, scratch + scratch_of(own.program()));
      task.shared_end = own.wide() ? 0 : own.program().shared_end(room);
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
    }
    auto* tasks = trainer_.tasks_.reserve<Task<Real>>(tasks_.size());
    stream_.upload(tasks, tasks_.data(), tasks_.size());
    round_ = {tasks, trainer_.rows_, 0, static_cast<unsigned>(steps)};
  }

  /// Whether a wide member can join the batched products of those from `first` up to it.
  bool joins(size_t first, size_t next) const {
    const DeviceMember<Real>& leader = entries_[first].own();
    const DeviceMember<Real>& own = entries_[next].own();
    if (own.memory() != leader.memory()) return false;
    const auto gap = [&](size_t k) { return tasks_[k].state - tasks_[k - 1].state; };
    return tasks_[next].steps == tasks_[first].steps &&
           tasks_[next].steps_taken == tasks_[first].steps_taken && gap(next) > 0 &&
           gap(next) == gap(first + 1) && own.program().stages == leader.program().stages;
  }

  void launch_round() {
    draw_batches(stream_, round_, tasks_.size());
    run_fused(stream_, round_, fused_,
              std::ranges::max(tasks_, {}, &Task<Real>::shared_end).shared_end);
    for (size_t first = fused_, end = first; first < tasks_.size(); first = end) {
      for (++end; end < tasks_.size() && joins(first, end);) ++end;
      Round<Real> group = round_;
      group.tasks += first;
      run_wide<Real>(stream_, group, std::span(tasks_).subspan(first, end - first),
                     entries_[first].own().program().stages, trainer_.systems_);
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
      own.lags = states[k] == nullptr && (own.lags || steps > 0);
      if (steps > 0 || std::isnan(loss)) finish_call(*member, steps, loss);
    }
  }

  Trainer& trainer_;
  const Stream& stream_;
  std::vector<Entry> entries_;
  /// The entries before this are not wide.
  size_t fused_ = 0;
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
void Trainer::advance(std::span<Trainee> members, size_t steps) {
  Call<Real>(*this, members, steps).run();
}

template <class Real>
std::vector<double> Trainer::outputs(const CurvedNetwork& network) {
  const size_t count = rows_.count * rows_.targets;
  if (count == 0) return {};
  Image image;
  const DeviceMember<Real> own(network, nullptr, false, image, predictor_);
  const Program& program = own.program();
  const size_t all_steps = divide_up(rows_.count, program.batch_rows);
  const size_t steps = divide_up(all_steps, 2 * stream_.multiprocessors());
  std::vector<Task<Real>> tasks(divide_up(all_steps, steps));
  std::vector<Real> outputs(count);
  const Drain drain(stream_);
  image.upload(stream_, *predictor_);
  auto* scratch = scratch_.reserve<Real>(tasks.size() * scratch_of(program));
  for (size_t k = 0; k < tasks.size(); ++k) {
    Task<Real>& task = tasks[k] = own.task();
    task.scratch = scratch + k * scratch_of(program);
    task.shared_end = program.shared_end(shared_room<Real>(stream_, tasks.size()));
    task.steps = std::min(steps, all_steps - k * steps);
    task.first_row = k * steps * program.batch_rows;
    task.outputs = results_.reserve<Real>(count);
  }
  auto* on_device = tasks_.reserve<Task<Real>>(tasks.size());
  stream_.upload(on_device, tasks.data(), tasks.size());
  run_fused<Real>(stream_, {on_device, rows_, 0, static_cast<unsigned>(steps)}, tasks.size(),
                  tasks[0].shared_end);
  stream_.download(outputs.data(), results_.data<Real>(), count);
  stream_.wait();
  return {outputs.begin(), outputs.end()};
}

template void Trainer::advance<double>(std::span<Trainee>, size_t);
template void Trainer::advance<float>(std::span<Trainee>, size_t);
template std::vector<double> Trainer::outputs<double>(const CurvedNetwork&);
template std::vector<double> Trainer::outputs<float>(const CurvedNetwork&);

}  // namespace growmlp::cuda
