#include "training/trainer.hpp"

#include <numeric>
#include <stdexcept>

#ifdef __x86_64__
#include <xmmintrin.h>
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
void Trainer<Real>::advance_one(Trainee& member, size_t steps, Workspace& workspace) {
  if (!member.state)
    member.state = std::make_unique<PackedMember<Real>>(member.learned, &member.schedule);
  auto* packed = dynamic_cast<PackedMember<Real>*>(member.state.get());
  if (packed == nullptr)
    throw std::invalid_argument("a member must go on in one back end and precision");
  packed->set_mask(member.learned.network.shape);
  const TrainingScratch<Real> scratch = workspace.scratch_for(packed->view(), width_);
  workspace.batch.resize(member.schedule.batch_rows);
  const Batch<Real> batch{values_.data(),
                          width_,
                          workspace.batch.data(),
                          workspace.batch.size(),
                          member.teacher_outputs.empty() ? nullptr : member.teacher_outputs.data(),
                          member.objective};
  [[maybe_unused]] const FlushToZero flushing;
  double loss = 0;
  size_t taken = 0;
  for (; taken < steps && std::isfinite(loss); ++taken) {
    packed->order().next(member, parts_, workspace.batch);
    loss += kernels_.step(packed->view(), scratch, batch, member.schedule,
                          plan_step(member.schedule, member.steps_taken + taken));
  }
  if (!packed->is_finite()) loss = NAN;
  if (std::isfinite(loss)) packed->write_to(member);
  finish_call(member, taken, loss);
}

template <class Real>
void Trainer<Real>::advance(std::span<Trainee> members, size_t steps) {
  const auto steps_of = [&](const Trainee* member) {
    return std::min(steps, member->schedule.steps - member->steps_taken);
  };
  std::vector<Trainee*> running;
  for (Trainee& member : members) {
    if (member.running() && steps > 0) running.push_back(&member);
  }
  // The longest work first, so that the threads end together.
  std::ranges::stable_sort(running, std::greater{}, [&](const Trainee* member) {
    return steps_of(member) * member->schedule.batch_rows * member->learned.network.weights.size();
  });
  parallel_for(workspaces_.size(), running.size(), [&](size_t index, size_t thread) {
    advance_one(*running[index], steps_of(running[index]), workspaces_[thread]);
  });
}

template <class Real>
std::vector<double> Trainer<Real>::outputs(const CurvedNetwork& network) {
  const PackedMember<Real> packed(network, nullptr);
  const size_t rows = parts_.rows();
  std::vector<double> outputs(rows * targets_);
  parallel_for(workspaces_.size(), run_count(rows), [&](size_t run, size_t thread) {
    Workspace& workspace = workspaces_[thread];
    const size_t first = run * kRunRows;
    workspace.batch.resize(std::min(kRunRows, rows - first));
    std::iota(workspace.batch.begin(), workspace.batch.end(), first);
    [[maybe_unused]] const FlushToZero flushing;
    kernels_.predict(
        packed.view(), workspace.scratch_for(packed.view(), width_),
        {values_.data(), width_, workspace.batch.data(), workspace.batch.size(), nullptr, {}},
        outputs.data() + first * targets_);
  });
  return outputs;
}

template class Trainer<double>;
template class Trainer<float>;

}  // namespace growmlp::cpu
