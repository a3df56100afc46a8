#include "optim/soap.hpp"

#include <Eigen/Eigenvalues>
#include <numeric>

#include "optim/learners.hpp"

namespace growmlp {
namespace {

constexpr float kMeanMemory = 0.9F;
constexpr float kSquareMemory = 0.99F;

/// The eigenvectors of the mean of G'G, for matrices G of one width.
class Eigenbasis {
 public:
  explicit Eigenbasis(Eigen::Index size) {
    // Past this, turning a gradient would cost more than computing it.
    constexpr Eigen::Index kLargest = 300;
    if (size > kLargest) return;
    moments_.setZero(size, size);
    vectors_.setIdentity(size, size);
  }

  void observe(const Eigen::MatrixXf& matrix, float memory) {
    if (vectors_.size() == 0) return;
    moments_ *= memory;
    moments_.noalias() += matrix.transpose() * matrix;
  }
  void renew() {
    if (vectors_.size() == 0) return;
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(moments_.cast<double>());
    if (solver.info() == Eigen::Success) vectors_ = solver.eigenvectors().cast<float>();
  }

  // Each turns the matrix's rows, and transposes it for the other side's basis.
  void turn_in(const Eigen::MatrixXf& from, Eigen::MatrixXf& to) const {
    if (vectors_.size() == 0) {
      to = from.transpose();
    } else {
      to.noalias() = vectors_.transpose() * from.transpose();
    }
  }
  void turn_out(const Eigen::MatrixXf& from, Eigen::MatrixXf& to) const {
    if (vectors_.size() == 0) {
      to = from.transpose();
    } else {
      to.noalias() = vectors_ * from.transpose();
    }
  }

 private:
  Eigen::MatrixXf moments_;
  Eigen::MatrixXf vectors_;
};

/// One layer's averages. Its matrices have a column for each unit.
class LayerAdam {
 public:
  explicit LayerAdam(const PlacedLayer& layer)
      : offset_(layer.offset),
        units_(layer.units),
        reads_(layer.width),
        mean_(Eigen::MatrixXf::Zero(layer.width, layer.units)),
        square_(mean_) {}

  void advance(const Member& member, size_t step, double rate) {
    // It also keeps a dead unit's averages clear of subnormal numbers, which are slow.
    constexpr float kTiny = 1e-12F;
    constexpr size_t kStepsBetweenObserving = 4;
    constexpr size_t kSettlingSteps = 200;
    const auto own = [&](std::span<double> all) {
      return Eigen::Map<Eigen::ArrayXXd>(&all[offset_], mean_.rows(), mean_.cols());
    };
    work_ = own(member.gradient).cast<float>() + kTiny;
    if (step % kStepsBetweenObserving == 0) {
      const float memory = std::pow(kSquareMemory, float{kStepsBetweenObserving});
      half_turned_ = work_.transpose();
      units_.observe(work_, memory);
      reads_.observe(half_turned_, memory);
    }
    if (step % (step < kSettlingSteps ? 20 : 60) == 0) {
      turn_out(mean_);
      units_.renew();
      reads_.renew();
      turn_in(mean_);
    }
    turn_in(work_);
    mean_ += (1 - kMeanMemory) * (work_ - mean_);
    square_ += (1 - kSquareMemory) * (work_.array().square() + kTiny * kTiny - square_);
    work_ = mean_.array() / (square_.sqrt() + std::sqrt(kTiny) / 100);
    turn_out(work_);
    own(member.weights) -= rate * work_.array().cast<double>();
  }

 private:
  void turn_in(Eigen::MatrixXf& matrix) {
    units_.turn_in(matrix, half_turned_);
    reads_.turn_in(half_turned_, matrix);
  }
  void turn_out(Eigen::MatrixXf& matrix) {
    units_.turn_out(matrix, half_turned_);
    reads_.turn_out(half_turned_, matrix);
  }

  size_t offset_;
  Eigenbasis units_;
  Eigenbasis reads_;
  Eigen::MatrixXf mean_;
  Eigen::ArrayXXf square_;
  Eigen::MatrixXf work_;
  Eigen::MatrixXf half_turned_;
};

}  // namespace

void descend_in_batches(const Workbench& bench, Learner& learner, const AdamRun& run) {
  constexpr double kRisingShare = 0.05;
  constexpr size_t kStepsBetweenAsking = 16;

  Request request{.objective = run.objective,
                  .precision = run.precision,
                  .batches = std::max<size_t>(bench.rows.rows() / run.batch_rows, 1)};
  std::vector<size_t> order(request.batches);
  std::iota(order.begin(), order.end(), 0);
  Random random = run.random;
  std::vector<double> weights = learner.network.weights;
  std::vector<double> gradient(weights.size());
  std::vector<LayerAdam> layers;
  for (const PlacedLayer& layer : learner.network.shape.layers()) {
    if (layer.units > 0) layers.emplace_back(layer);
  }
  Member member = member_of(learner);
  member.weights = weights;
  member.gradient = gradient;
  double loss = 0;
  for (size_t step = 0; step < run.steps; ++step) {
    if (step % kStepsBetweenAsking == 0 && run.should_stop && run.should_stop()) break;
    if (step % order.size() == 0) random.shuffle(std::span(order));
    request.batch = order[step % order.size()];
    bench.engine.evaluate(learner.network.shape, request, {&member, 1});
    const auto count = static_cast<double>(step + 1);
    loss += (member.losses.training - loss) / std::min<double>(count, 1 / (1 - kSquareMemory));
    if (member.losses.failed()) break;
    const double done = count / static_cast<double>(run.steps + 1);
    const double rate = run.rate * std::min(done / kRisingShare, (1 - done) / (1 - kRisingShare)) *
                        std::sqrt(1 - std::pow(kSquareMemory, count)) /
                        (1 - std::pow(kMeanMemory, count));
#pragma omp parallel for schedule(static, 1) num_threads(bench.threads)
    for (LayerAdam& layer : layers) layer.advance(member, step, rate);
  }
  learner.losses = {loss};
  if (!learner.losses.failed()) learner.network.weights = std::move(weights);
}

}  // namespace growmlp
