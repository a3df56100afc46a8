#include "devices/cluster.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "devices/forwarding.hpp"
#include "engine/row_view.hpp"

namespace growmlp {
namespace {

/// Blocks of rows dealt round the processes, so that each has its part of any fold's work.
class Share final : public RowView {
 public:
  Share(const RowSource& all, const Cluster& cluster)
      : RowView(all),
        block_(std::clamp<size_t>(all.rows() / cluster.size() / 16, 1, kLongestBlock)),
        start_(cluster.rank() * block_),
        round_(cluster.size() * block_) {}

  size_t rows() const override {
    const size_t rest = source().rows() % round_;
    return source().rows() / round_ * block_ + std::min(rest - std::min(rest, start_), block_);
  }
  /// Where a row of the share stands among all the rows.
  size_t place(size_t row) const { return row / block_ * round_ + start_ + row % block_; }

  void read(size_t first, size_t count, const RowTile& tile) const override {
    for (size_t done = 0; done < count;) {
      const size_t run = std::min(count - done, block_ - (first + done) % block_);
      source().read(place(first + done), run, from_row(tile, done));
      done += run;
    }
  }

 private:
  /// Long enough that a process reads little of a file beyond its own share.
  static constexpr size_t kLongestBlock = 1U << 16U;

  size_t block_;
  size_t start_;
  size_t round_;
};

/// Calls visit(number) for all that a call of `advance` gives a member.
template <class Visit>
void for_each_result(Trainee& member, const Visit& visit) {
  auto steps = static_cast<double>(member.steps_taken);
  visit(steps);
  member.steps_taken = static_cast<size_t>(steps);
  visit(member.loss);
  member.saliency.resize(member.learned.network.weights.size());
  std::ranges::for_each(member.saliency, visit);
  std::ranges::for_each(member.learned.network.weights, visit);
  for (InputCurve& each : member.learned.curves) std::ranges::for_each(each.curve.heights, visit);
}

/// Sums pass through the cluster by themselves. Results for each row have to be gathered.
class SharedEngine final : public ForwardingEngine {
 public:
  SharedEngine(const Backend& backend, const RowSource& rows, Cluster& cluster)
      : backend_(backend), rows_(rows), cluster_(cluster), share_(rows, cluster) {}

  Cover cover(const CoverRequest& request) override {
    std::vector<std::uint8_t> unmarked(share_.rows());
    for (size_t row = 0; row < unmarked.size(); ++row)
      unmarked[row] = request.unmarked[share_.place(row)];
    CoverRequest own = request;
    own.unmarked = unmarked;
    Cover cover = inner().cover(own);
    const std::vector<double> matched = gathered({cover.matched.begin(), cover.matched.end()}, 1);
    cover.matched.assign(matched.begin(), matched.end());
    return cover;
  }

  std::vector<double> forward(const Network& network, size_t layer) override {
    const std::vector<double> own = inner().forward(network, layer);
    return gathered(own, network.shape.layers()[layer].units);
  }

  /// A batch is too small to divide, and would need a sum at every step. So each process trains
  /// some of the members on all the rows, and they meet only when the call ends.
  void advance(std::span<Trainee> members, size_t steps, Precision precision) override {
    std::vector<size_t> running;
    std::vector<Trainee> own;
    for (size_t k = 0; k < members.size(); ++k) {
      if (members[k].running()) running.push_back(k);
      if (owns(k)) own.push_back(std::move(members[k]));
    }
    if (!whole_) whole_ = backend_.load(rows_, nullptr);
    whole_->advance(own, steps, precision);
    for (size_t k = 0; k < own.size(); ++k)
      members[k * cluster_.size() + cluster_.rank()] = std::move(own[k]);
    std::vector<double> all;
    for (const size_t k : running)
      for_each_result(members[k], [&](double& value) { all.push_back(owns(k) ? value : 0); });
    cluster_.sum(all);
    const double* next = all.data();
    for (const size_t k : running)
      for_each_result(members[k], [&](double& value) { value = *next++; });
  }

  std::vector<double> outputs(const CurvedNetwork& network, Precision precision) override {
    return gathered(inner().outputs(network, precision), rows_.targets());
  }

 private:
  Engine& inner() override {
    return *(engine_ ? engine_ : engine_ = backend_.load(share_, &cluster_));
  }
  bool owns(size_t member) const { return member % cluster_.size() == cluster_.rank(); }

  std::vector<double> gathered(const std::vector<double>& own, size_t width) {
    std::vector<double> all(rows_.rows() * width);
    for (size_t row = 0; row < share_.rows(); ++row)
      std::copy_n(own.data() + row * width, width, all.data() + share_.place(row) * width);
    cluster_.sum(all);
    return all;
  }

  const Backend& backend_;
  const RowSource& rows_;
  Cluster& cluster_;
  Share share_;
  /// Of the share and of all rows. Each is loaded when it is first wanted.
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<Engine> whole_;
};

class SharedBackend final : public ForwardingBackend {
 public:
  SharedBackend(const Backend& backend, Cluster& cluster)
      : ForwardingBackend(backend), cluster_(cluster) {}

  std::unique_ptr<Engine> load(const RowSource& rows, Reduction* reduction) const override {
    if (reduction != nullptr) throw std::invalid_argument("shared rows cannot be shared again");
    return std::make_unique<SharedEngine>(inner(), rows, cluster_);
  }

 private:
  Cluster& cluster_;
};

}  // namespace

bool Cluster::any(bool own) {
  double count = own ? 1 : 0;
  sum({&count, 1});
  return count > 0;
}

bool Cluster::agree(std::uint64_t own) {
  // Halves, whose sums are exact.
  const std::array halves{static_cast<double>(own >> 32U), static_cast<double>(own & 0xFFFFFFFFU)};
  std::array sums = halves;
  sum(sums);
  const auto count = static_cast<double>(size());
  return !any(sums[0] != count * halves[0] || sums[1] != count * halves[1]);
}

std::unique_ptr<Backend> share_rows(const Backend& backend, Cluster& cluster) {
  return std::make_unique<SharedBackend>(backend, cluster);
}

}  // namespace growmlp
