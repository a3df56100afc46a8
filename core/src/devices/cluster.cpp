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

/// Sums pass through the cluster by themselves. Results for each row have to be gathered.
class SharedEngine final : public ForwardingEngine {
 public:
  SharedEngine(const Backend& backend, const RowSource& rows, Cluster& cluster)
      : rows_(rows.rows()),
        cluster_(cluster),
        share_(rows, cluster),
        engine_(backend.load(share_, &cluster)) {}

  Cover cover(const CoverRequest& request) override {
    std::vector<std::uint8_t> unmarked(share_.rows());
    for (size_t row = 0; row < unmarked.size(); ++row)
      unmarked[row] = request.unmarked[share_.place(row)];
    CoverRequest own = request;
    own.unmarked = unmarked;
    Cover cover = engine_->cover(own);
    const std::vector<double> matched = gathered({cover.matched.begin(), cover.matched.end()}, 1);
    cover.matched.assign(matched.begin(), matched.end());
    return cover;
  }

  std::vector<double> forward(const Network& network, size_t layer) override {
    const std::vector<double> own = engine_->forward(network, layer);
    return gathered(own, network.shape.layers()[layer].units);
  }

  // Not offered, because the inner engine would see only this process's share of the rows.
  bool advance(std::span<Trainee> /*members*/, size_t /*steps*/, Precision /*precision*/) override {
    return false;
  }
  std::optional<std::vector<double>> outputs(const CurvedNetwork& /*network*/,
                                             Precision /*precision*/) override {
    return std::nullopt;
  }

 private:
  Engine& inner() override { return *engine_; }

  std::vector<double> gathered(const std::vector<double>& own, size_t width) {
    std::vector<double> all(rows_ * width);
    for (size_t row = 0; row < share_.rows(); ++row)
      std::copy_n(own.data() + row * width, width, all.data() + share_.place(row) * width);
    cluster_.sum(all);
    return all;
  }

  size_t rows_;
  Cluster& cluster_;
  Share share_;
  std::unique_ptr<Engine> engine_;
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
