#pragma once

#include <algorithm>
#include <optional>

#include "device_rows.hpp"
#include "engine/threads.hpp"
#include "layers.hpp"

namespace growmlp::cuda {

/// Takes an operation through groups of members and tiles of rows, and moves data to and fro.
class Driver {
 public:
  Driver(const RowSource& source, Reduction* reduction, size_t threads)
      : source_(source), reduction_(reduction), threads_(threads), rows_(source, threads) {
    rows_.upload_all();
    workspace_.reset();
  }

  const Stream& stream() const { return stream_; }
  Reduction* reduction() const { return reduction_; }
  const Workspace& workspace() const { return workspace_; }

  /// The float32 copy is made when it is first wanted.
  template <class Real>
  DeviceRows<Real>& rows() {
    if constexpr (std::is_same_v<Real, double>) {
      return rows_;
    } else {
      if (!narrow_rows_) {
        workspace_.reset();
        narrow_rows_.emplace(source_, threads_);
        fill_narrow_rows(*narrow_rows_);
        workspace_.reset();
      }
      return *narrow_rows_;
    }
  }

  /// For the members' records, and the states of their units.
  Needs basic_needs(const Architecture& shape) const {
    Needs needs{};
    needs[kStates] = shape.signal_count() - shape.inputs();
    needs[kRecords] = kRecordFields + 2 * source_.targets() + shape.weight_count();
    return needs;
  }

  /// Uploads as many members as fit, and calls body(context, first member), which ends in a wait.
  template <class Real = double, class Body>
  void for_each_group(const Needs& needs, std::span<const Member> members, const Body& body) {
    const DeviceRows<Real>& stored = rows<Real>();
    plan_ = workspace_.prepare(needs, members.size(), stored.slot_rows(), stored.chunk_rows());
    if (reduction_ != nullptr && members.size() > 1) plan_.members = smallest_group(members.size());
    Context<Real> context{stream_, workspace_, {}};
    Batch<Real>& batch = context.batch;
    batch.inputs = source_.inputs();
    batch.targets = source_.targets();
    batch.records = workspace_.matrix(kRecords, 1, needs[kRecords]);
    if constexpr (std::is_same_v<Real, double>) {
      batch.weights = batch.recorded_weights();
    } else {
      batch.weights = workspace_.matrix<Real>(kNarrowWeights, 1, needs[kNarrowWeights]);
    }
    batch.states = workspace_.columns<Real>(kStates);
    batch.deltas = workspace_.columns<Real>(kDeltas);
    stored.select_slot(batch);
    outbound_.reserve(plan_.members * needs[kRecords]);
    for (size_t first = 0; first < members.size(); first += plan_.members) {
      batch.members = std::min(plan_.members, members.size() - first);
      upload_records(batch, members.subspan(first, batch.members));
      body(context, first);
    }
  }

  /// The stream must have been waited for since the last.
  template <class Real>
  void upload_records(const Batch<Real>& batch, std::span<const Member> members) {
    const size_t length = batch.records.stride;
    double* staged = outbound_.reserve(members.size() * length);
    on_host_threads(members.size(), length,
                    [&](size_t k) { write_record(members[k], staged + k * length); });
    stream_.upload(batch.records.data, staged, members.size() * length);
  }

  /// Points the batch at each tile in turn, and calls body(its first row).
  template <class Real, class Body>
  void for_each_tile(Context<Real>& context, const Body& body) {
    rows<Real>().for_each_tile(stream_, plan_.rows, context.batch, body);
  }

  template <class Real>
  bool has_one_tile() {
    return plan_.rows == rows<Real>().padded_rows();
  }

  /// Waits for the device, and returns a copy that lasts until the next.
  double* fetch(const double* device, size_t count) {
    double* host = inbound_.reserve(count);
    stream_.download(host, device, count);
    stream_.wait();
    return host;
  }

  /// Calls body(member), each on about `numbers` numbers. With small members, packing them and
  /// finishing them would otherwise take the host longer than the device takes for the rest.
  template <class Body>
  void on_host_threads(size_t members, size_t numbers, const Body& body) const {
    constexpr size_t kWorthThreads = 16384;
    parallel_for_runs(members * numbers > kWorthThreads ? threads_ : 1, members, body);
  }

 private:
  void fill_narrow_rows(DeviceRows<float>& narrow) const {
    if (!rows_.resident() || !narrow.resident()) return narrow.upload_all();
    Batch<double> from;
    Batch<float> to;
    rows_.select_slot(from);
    narrow.select_slot(to);
    narrow_rows(stream_, from, to);
  }

  /// Processes differ in rows and free memory, but must hand the reduction the same groups.
  size_t smallest_group(size_t members) const {
    std::vector<double> votes(members);
    votes[plan_.members - 1] = 1;
    reduction_->sum(votes);
    return 1 +
           (std::ranges::find_if(votes, [](double count) { return count > 0; }) - votes.begin());
  }

  void write_record(const Member& member, double* record) const {
    record[kRidge] = member.penalties.ridge;
    record[kDecay] = member.penalties.decay;
    record[kTrainingWeight] = member.fold->training_weight;
    record[kTrainingParts] = member.fold->training_parts;
    std::ranges::copy(member.fold->offsets, record + kRecordFields);
    std::ranges::copy(member.fold->scales, record + kRecordFields + source_.targets());
    std::ranges::copy(member.weights, record + kRecordFields + 2 * source_.targets());
  }

  const RowSource& source_;
  Reduction* reduction_;
  size_t threads_;
  Stream stream_;
  DeviceRows<double> rows_;
  std::optional<DeviceRows<float>> narrow_rows_;
  Workspace workspace_;
  Plan plan_{};
  Buffer outbound_{Place::pinned_host};
  Buffer inbound_{Place::pinned_host};
};

}  // namespace growmlp::cuda
