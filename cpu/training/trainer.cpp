#include "training/trainer.hpp"

#include <numeric>
#include <stdexcept>

#ifdef __x86_64__
#include <xmmintrin.h>
#include <mutex>
#endif

#include "engine/threads.hpp"
#include "engine/tile_reader.hpp"

namespace growmlp::cpu {
namespace {

/// The averages of a dead unit or a pruned weight decay into subnormal numbers, on which x86 is a
/// hundred times slower. While this lives, the thread takes them for zero.
class FlushToZero {
#ifdef __x86_64__
 public:
  FlushToZero() { _mm_setcsr(before_ | kFlushResults | kFlushOperands); }
  FlushToZero(const FlushToZero&) = delete;
  FlushToZero& operator=(const FlushToZero&) = delete;
  ~FlushToZero() { _mm_setcsr(before_); }

 private:
  static constexpr unsigned kFlushResults = 0x8000;
  static constexpr unsigned kFlushOperands = 0x0040;
  unsigned before_ = _mm_getcsr();
#endif
};

/// Rows that one thread reads or predicts at a time.
constexpr size_t kRunRows = 1024;

size_t run_count(size_t rows) { return round_up(rows, kRunRows) / kRunRows; }

}  // namespace

template <class Real>
Trainer<Real>::Trainer(const RowSource& rows, size_t threads, const TrainingKernels<Real>& kernels)
    : kernels_(kernels),
      targets_(rows.targets()),
      width_(rows.targets() + 2 + rows.inputs()),
      workspaces_(threads) {
  // Off a power of two, so that the reader's columns spread over the cache.
  constexpr size_t kReadRows = 136;
  // The last row is read in whole vectors.
  values_.reserve(rows.rows() * width_ + padded<Real>(1));
  std::vector<std::uint8_t> parts(rows.rows());
  const size_t tiles = round_up(rows.rows(), kReadRows) / kReadRows;
  std::vector<TileReader> readers(std::min(threads, run_count(rows.rows())),
                                  TileReader(rows, kReadRows));
  parallel_for(readers.size(), tiles, [&](size_t tile, size_t thread) {
    TileReader& reader = readers[thread];
    const size_t count = reader.read(tile * kReadRows);
    Real* first = values_.data() + tile * kReadRows * width_;
    for (size_t c = 0; c < reader.columns(); ++c) {
      const size_t place = c < rows.inputs() ? targets_ + 2 + c : c - rows.inputs();
      for (size_t r = 0; r < count; ++r)
        first[r * width_ + place] = static_cast<Real>(reader.column(c)[r]);
    }
    for (size_t r = 0; r < count; ++r) first[r * width_ + targets_ + 1] = 1;
    std::copy_n(reader.parts(), count, &parts[tile * kReadRows]);
  });
  for (size_t row = 0; row < parts.size(); ++row)
    parts_.add(values_.data()[row * width_ + targets_], parts[row]);
}

template <class Real>
TrainingScratch<Real> Trainer<Real>::Workspace::scratch_for(const TrainedNetwork<Real>& network,
                                                            size_t row_width) {
  size_t columns = row_width + network.layers[0].reads + padded<Real>(1);
  size_t widest = 0;
  size_t matrix = 0;
  for (const TrainedLayer<Real>& layer : std::span(network.layers, network.layer_count)) {
    const size_t side = std::max(layer.read_basis.stride, layer.stride);
    columns += 1 + layer.units;
    widest = std::max(widest, layer.stride);
    if (layer.read_basis.size + layer.unit_basis.size == 0) continue;
    matrix = std::max({matrix, padded<Real>(layer.reads) * side,
                       layer.unit_basis.stride * layer.unit_basis.stride});
  }
  memory.reserve((2 * columns + 2 * network.group_count + widest) * kBatchTile + 3 * matrix);
  Real* next = memory.data();
  const auto take = [&](size_t count) { return (next += count) - count; };
  return {take(columns * kBatchTile),
          take(columns * kBatchTile),
          take(network.group_count * kBatchTile),
          take(network.group_count * kBatchTile),
          take(widest * kBatchTile),
          {take(matrix), take(matrix), take(matrix)}};
}

template <class Real>
struct Trainer<Real>::Run {
  Trainee& member;
  PackedMember<Real>& packed;
  size_t steps;
  std::vector<std::uint32_t> rows;
  size_t taken = 0;
  double loss = 0;
  /// Whether a thread has it to itself just now.
  bool claimed = false;
  /// Whether `rows` are those of the next step already.
  bool drawn = false;
  /// For a batch that threads share.
  Aligned<Real> shares{};
  std::vector<double> tile_losses{};

  size_t tiles() const { return round_up(rows.size(), kBatchTile) / kBatchTile; }
  size_t parts() const { return packed.view().layer_count + packed.view().group_count; }
  size_t step_work() const { return rows.size() * member.learned.network.weights.size(); }
  size_t steps_left() const { return std::isfinite(loss) ? steps - taken : 0; }
  StepPlan plan() const { return plan_step(member.schedule, member.steps_taken + taken); }
  void end_step(double sum) {
    loss += sum / static_cast<double>(rows.size());
    ++taken;
  }
};

template <class Real>
typename Trainer<Real>::Run Trainer<Real>::start(Trainee& member, size_t steps) const {
  if (!member.state)
    member.state = std::make_unique<PackedMember<Real>>(member.learned, &member.schedule);
  auto* packed = dynamic_cast<PackedMember<Real>*>(member.state.get());
  if (packed == nullptr)
    throw std::invalid_argument("a member must go on in one back end and precision");
  check_has_rows(member, parts_.present());
  packed->set_mask(member.learned.network.shape);
  return {member, *packed, std::min(steps, member.schedule.steps - member.steps_taken),
          std::vector<std::uint32_t>(member.schedule.batch_rows)};
}

template <class Real>
void Trainer<Real>::draw(Run& run) const {
  if (!run.drawn) run.packed.order().next(run.member, parts_, run.rows);
  run.drawn = true;
}

template <class Real>
Batch<Real> Trainer<Real>::batch_of(const Run& run) const {
  const Trainee& member = run.member;
  return {values_.data(),
          width_,
          run.rows.data(),
          run.rows.size(),
          member.teacher_outputs.empty() ? nullptr : member.teacher_outputs.data(),
          member.objective};
}

template <class Real>
void Trainer<Real>::step_alone(Run& run, size_t steps, Workspace& workspace) const {
  const TrainedNetwork<Real>& network = run.packed.view();
  const TrainingScratch<Real> scratch = workspace.scratch_for(network, width_);
  [[maybe_unused]] const FlushToZero flushing;
  for (; steps > 0 && run.steps_left() > 0; --steps) {
    draw(run);
    run.drawn = false;
    const Batch<Real> batch = batch_of(run);
    double sum = 0;
    for (size_t first = 0; first < batch.count; first += kBatchTile)
      sum += kernels_.pass(network, scratch, batch, first, nullptr);
    const StepPlan plan = run.plan();
    for (size_t part = 0; part < run.parts(); ++part)
      kernels_.step(network, scratch, part, {}, run.member.schedule, plan);
    run.end_step(sum);
  }
}

/// Each thread takes a turn on the free member that has the most work left, so that all end
/// together. It stops once there are two threads for each member.
template <class Real>
void Trainer<Real>::take_turns(std::vector<Run*>& unfinished) {
  // About a millisecond, which repays moving a member to another core's cache.
  constexpr size_t kWorkPerTurn = 8'000'000;
  const size_t threads = workspaces_.size();
  std::mutex mutex;
  const auto claim = [&](Run* last) {
    const std::lock_guard lock(mutex);
    if (last != nullptr) last->claimed = false;
    if (last != nullptr && last->steps_left() == 0) std::erase(unfinished, last);
    Run* best = nullptr;
    size_t most = 0;
    for (Run* run : unfinished) {
      const size_t left = run->claimed ? 0 : run->steps_left() * run->step_work();
      if (left > most) std::tie(most, best) = std::pair(left, run);
    }
    if (best == nullptr || 2 * unfinished.size() <= threads) return static_cast<Run*>(nullptr);
    best->claimed = true;
    return best;
  };
  parallel_for(threads, threads, [&](size_t /*index*/, size_t thread) {
    for (Run* run = claim(nullptr); run != nullptr; run = claim(run)) {
      step_alone(*run, threads == 1 ? SIZE_MAX : kWorkPerTurn / run->step_work() + 1,
                 workspaces_[thread]);
    }
  });
}

/// One step of each: threads share out all their tiles, and then all their parts.
template <class Real>
void Trainer<Real>::step_together(std::span<Run* const> runs) {
  std::vector<std::pair<Run*, size_t>> tiles;
  std::vector<std::pair<Run*, size_t>> parts;
  for (Run* run : runs) {
    draw(*run);
    run->drawn = false;
    run->shares.reserve(run->tiles() * run->packed.view().share_size);
    run->tile_losses.resize(run->tiles());
    for (size_t tile = 0; tile < run->tiles(); ++tile) tiles.emplace_back(run, tile);
    // One more, which draws the next batch.
    for (size_t part = 0; part <= run->parts(); ++part) parts.emplace_back(run, part);
  }
  parallel_for(workspaces_.size(), tiles.size(), [&](size_t index, size_t thread) {
    const auto [run, tile] = tiles[index];
    const TrainedNetwork<Real>& network = run->packed.view();
    [[maybe_unused]] const FlushToZero flushing;
    run->tile_losses[tile] =
        kernels_.pass(network, workspaces_[thread].scratch_for(network, width_), batch_of(*run),
                      tile * kBatchTile, run->shares.data() + tile * network.share_size);
  });
  parallel_for(workspaces_.size(), parts.size(), [&](size_t index, size_t thread) {
    const auto [run, part] = parts[index];
    const TrainedNetwork<Real>& network = run->packed.view();
    [[maybe_unused]] const FlushToZero flushing;
    if (part < run->parts()) {
      kernels_.step(network, workspaces_[thread].scratch_for(network, width_), part,
                    {run->shares.data(), run->tiles()}, run->member.schedule, run->plan());
    } else if (run->steps_left() > 1) {
      draw(*run);
    }
  });
  for (Run* run : runs)
    run->end_step(std::accumulate(run->tile_losses.begin(), run->tile_losses.end(), 0.0));
}

template <class Real>
void Trainer<Real>::advance(std::span<Trainee> members, size_t steps) {
  // A smaller step would take longer to share out than to do.
  constexpr size_t kLeastSharedWork = 400'000;
  std::vector<Run> runs;
  for (Trainee& member : members) {
    if (member.running() && steps > 0) runs.push_back(start(member, steps));
  }
  std::vector<Run*> unfinished(runs.size());
  std::iota(unfinished.begin(), unfinished.end(), runs.data());
  if (2 * runs.size() > workspaces_.size()) take_turns(unfinished);
  while (std::ranges::any_of(unfinished,
                             [](const Run* run) { return run->step_work() >= kLeastSharedWork; })) {
    step_together(unfinished);
    std::erase_if(unfinished, [](const Run* run) { return run->steps_left() == 0; });
  }
  parallel_for(workspaces_.size(), unfinished.size(), [&](size_t index, size_t thread) {
    step_alone(*unfinished[index], SIZE_MAX, workspaces_[thread]);
  });
  for (Run& run : runs) {
    if (!run.packed.is_finite()) run.loss = NAN;
    if (std::isfinite(run.loss)) run.packed.write_to(run.member);
    finish_call(run.member, run.taken, run.loss);
  }
}

template <class Real>
std::vector<double> Trainer<Real>::outputs(const CurvedNetwork& network) {
  const PackedMember<Real> packed(network, nullptr);
  const size_t rows = parts_.rows();
  std::vector<double> outputs(rows * targets_);
  parallel_for(workspaces_.size(), run_count(rows), [&](size_t run, size_t thread) {
    Workspace& workspace = workspaces_[thread];
    const size_t first = run * kRunRows;
    std::vector<std::uint32_t> batch(std::min(kRunRows, rows - first));
    std::iota(batch.begin(), batch.end(), first);
    [[maybe_unused]] const FlushToZero flushing;
    kernels_.predict(packed.view(), workspace.scratch_for(packed.view(), width_),
                     {values_.data(), width_, batch.data(), batch.size(), nullptr, {}},
                     outputs.data() + first * targets_);
  });
  return outputs;
}

template class Trainer<double>;
template class Trainer<float>;

}  // namespace growmlp::cpu
