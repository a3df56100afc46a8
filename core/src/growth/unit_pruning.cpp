#include "growth/unit_pruning.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "engine/tile_reader.hpp"

namespace growmlp {
namespace {

/// Signals x rows.
Eigen::MatrixXd signals_on(const CurvedNetwork& network, const RowSource& rows) {
  const Architecture& shape = network.network.shape;
  Eigen::MatrixXd all(shape.signal_count(), rows.rows());
  double* next = all.data();
  for_each_row(rows, [&](auto inputs, auto, double, size_t) {
    double* curved = std::ranges::copy(inputs, next).out;
    for (const auto& [input, curve] : network.curves) *curved++ = curve(inputs[input]);
    propagate(shape, network.network.weights, {next, shape.signal_count()});
    next += shape.signal_count();
  });
  return all;
}

/// A layer that reads hidden units, and what it would cost to take one of them from it.
class ReadingLayer {
 public:
  /// It changes `weights`, which are the network's.
  ReadingLayer(const PlacedLayer& layer, std::span<double> weights,
               std::span<const double> saliency, const Eigen::MatrixXd& signals)
      : weights_(&weights[layer.offset], layer.width, layer.units), kept_(layer.reads(), true) {
    const auto reads = static_cast<Eigen::Index>(layer.reads());
    const auto states = signals.middleRows(static_cast<Eigen::Index>(layer.first_read), reads);
    means_ = states.rowwise().mean();
    const Eigen::MatrixXd centred = states.colwise() - means_;
    Eigen::MatrixXd scatter = centred.lazyProduct(centred.transpose()) / states.cols();
    // A saliency is a weight's square, times its signal's and the loss's curvature by its unit.
    const Eigen::VectorXd squares = scatter.diagonal() + means_.cwiseAbs2();
    curvatures_.resize(weights_.cols());
    for (Eigen::Index unit = 0; unit < weights_.cols(); ++unit) {
      curvatures_[unit] =
          Eigen::Map<const Eigen::VectorXd>(saliency.data() + layer.row(unit) + 1, reads).sum() /
          (weights_.col(unit).tail(reads).cwiseAbs2().dot(squares) + kTiny);
    }
    scatter.diagonal().array() += kRidge * (scatter.diagonal().array() + kRidge) + kTiny;
    const Eigen::LLT<Eigen::MatrixXd> factor(scatter);
    inverse_.resize(reads, reads);
    for (Eigen::Index k = 0; k < reads; ++k)
      inverse_.col(k) = factor.solve(Eigen::VectorXd::Unit(reads, k));
  }

  bool keeps(size_t read) const { return kept_[read]; }
  size_t kept() const { return std::ranges::count(kept_, true); }
  double cost(Eigen::Index read) const {
    return weights_.row(1 + read).cwiseAbs2().dot(curvatures_) / inverse_(read, read);
  }
  void remove_read(Eigen::Index read) {
    const Eigen::VectorXd shares = inverse_.col(read) / inverse_(read, read);
    const Eigen::RowVectorXd moved = weights_.row(1 + read);
    weights_.row(0) += shares.dot(means_) * moved;
    weights_.bottomRows(means_.size()) -= shares.lazyProduct(moved);
    inverse_ -= inverse_(read, read) * shares.lazyProduct(shares.transpose());
    kept_[read] = false;
  }
  void forget_unit(Eigen::Index unit) { curvatures_[unit] = 0; }

 private:
  /// It keeps the moved weights small enough to train on from.
  static constexpr double kRidge = 1e-3;
  static constexpr double kTiny = 1e-30;

  /// A column for each unit.
  Eigen::Map<Eigen::MatrixXd> weights_;
  std::vector<bool> kept_;
  Eigen::VectorXd means_;
  Eigen::VectorXd curvatures_;
  /// Of the scatter matrix of the signals that are kept.
  Eigen::MatrixXd inverse_;
};

/// Returns false if no layer can spare a unit.
bool remove_cheapest(std::span<ReadingLayer> readers, const Architecture& shape) {
  std::tuple<double, size_t, size_t> cheapest{INFINITY, 0, 0};
  for (size_t l = 0; l < readers.size(); ++l) {
    // The last hidden layer must still tell the outputs apart.
    const size_t fewest = std::min(shape.output().units + 1, shape.layers()[l].units / 2 + 1);
    for (size_t k = 0; k < shape.layers()[l].units && readers[l].kept() > fewest; ++k) {
      if (readers[l].keeps(k))
        cheapest = std::min(cheapest, {readers[l].cost(static_cast<Eigen::Index>(k)), l, k});
    }
  }
  const auto [cost, layer, unit] = cheapest;
  if (!std::isfinite(cost)) return false;
  readers[layer].remove_read(static_cast<Eigen::Index>(unit));
  if (layer > 0) readers[layer - 1].forget_unit(static_cast<Eigen::Index>(unit));
  return true;
}

}  // namespace

std::vector<CurvedNetwork> with_fewer_units(const CurvedNetwork& network,
                                            std::span<const double> saliency, const RowSource& rows,
                                            std::span<const size_t> counts) {
  const Architecture& shape = network.network.shape;
  size_t units = shape.output().first_signal - shape.inputs();
  std::vector<CurvedNetwork> results(counts.size(), network);
  if (counts.empty() || counts.back() >= units) return results;
  const Eigen::MatrixXd signals = signals_on(network, rows);
  std::vector<double> weights = network.network.weights;
  std::vector<ReadingLayer> readers;
  readers.reserve(shape.hidden().size());
  for (const PlacedLayer& layer : shape.layers().subspan(1))
    readers.emplace_back(layer, weights, saliency, signals);
  for (size_t index = 0; index < counts.size(); ++index) {
    while (units > counts[index] && remove_cheapest(readers, shape)) --units;
    std::vector<std::uint8_t> mask(weights.size());
    for (size_t i = 0; i < shape.layers()[1].offset; ++i) mask[i] = shape.has_weight(i) ? 1 : 0;
    for (size_t l = 0; l < readers.size(); ++l) {
      const PlacedLayer& layer = shape.layers()[l + 1];
      for (size_t i = 0; i < layer.units * layer.width; ++i) {
        mask[layer.offset + i] =
            i % layer.width == 0 || readers[l].keeps(i % layer.width - 1) ? 1 : 0;
      }
    }
    Network& own = results[index].network;
    std::ranges::transform(weights, mask, own.weights.begin(), std::multiplies{});
    own.shape = {shape.inputs(), {shape.layers().begin(), shape.layers().end()}, std::move(mask)};
  }
  return results;
}

}  // namespace growmlp
