#include "optim/gauss_newton.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <stdexcept>

#include "engine/contract.hpp"
#include "engine/threads.hpp"
#include "optim/learners.hpp"

namespace growmlp {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

class Marquardt {
 public:
  explicit Marquardt(Learner& learner)
      : learner_(&learner), trial_(learner.network.weights), gradient_(trial_.size()) {}

  bool running() const { return running_; }
  bool needs_model() const { return moved_; }
  Member at_trial() { return {trial_, learner_->fold, learner_->penalties, gradient_}; }
  Member at_best() const { return member_of(*learner_); }

  /// Keeps the trial if it is better, and adapts the damping by how well the model foresaw that.
  void tell(double loss, double tolerance) {
    moved_ = loss < loss_;
    if (!moved_) {
      damping_ *= 4;
      running_ = std::isfinite(loss_) && ++refusals_ < 8;
      return;
    }
    if (std::isfinite(loss_)) {
      const double agreement = (loss_ - loss) / foreseen_;
      damping_ *= agreement > 0.75 ? 0.2 : agreement < 0.25 ? 2 : 1;
      slow_steps_ = loss_ - loss < tolerance * loss ? slow_steps_ + 1 : 0;
      running_ = slow_steps_ < 3;
    } else {
      damping_ = loss / 100;
    }
    refusals_ = 0;
    loss_ = loss;
    learner_->network.weights = trial_;
    half_gradient_ = Eigen::Map<VectorXd>(gradient_.data(), hidden_weights()) / 2;
  }

  /// Kaufman's matrix: the derivatives' scatter, less what the read-out absorbs, times A A'.
  void set_model(const double* values, Index order) {
    const Architecture& shape = learner_->network.shape;
    const auto features = static_cast<Index>(shape.output().reads());
    const auto width = static_cast<Index>(shape.hidden()[0].width);
    const Index n = hidden_weights();
    const Eigen::Map<const MatrixXd> moments(values, order, order);
    const MatrixXd scatter = moments - moments.col(order - 1) * moments.row(order - 1);
    MatrixXd T = scatter.topLeftCorner(features, features);
    T.diagonal().array() += learner_->penalties.ridge;
    const MatrixXd absorbed = T.llt().matrixL().solve(scatter.block(0, features, features, n));
    model_ = scatter.block(features, features, n, n) - absorbed.transpose() * absorbed;
    const MatrixXd A = Eigen::Map<const MatrixXd>(&learner_->network.weights[n], 1 + features,
                                                  static_cast<Index>(shape.output().units))
                           .bottomRows(n / width);
    const MatrixXd outgoing = A * A.transpose();
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < n; i += width)
        model_.col(j).segment(i, width) *= outgoing(i / width, j / width);
      if (j % width != 0) model_(j, j) += learner_->penalties.decay;
    }
  }

  void propose() {
    MatrixXd damped = model_;
    damped.diagonal().array() += damping_;
    const Eigen::LLT<MatrixXd> factor(damped);
    const VectorXd step = -factor.solve(half_gradient_);
    foreseen_ = damping_ * step.squaredNorm() - half_gradient_.dot(step);
    trial_ = learner_->network.weights;
    // If rounding has made the matrix indefinite, a trial that fails raises the damping.
    const double scale = factor.info() == Eigen::Success ? 1 : NAN;
    Eigen::Map<VectorXd>(trial_.data(), step.size()) += scale * step;
  }

 private:
  Index hidden_weights() const {
    return static_cast<Index>(learner_->network.shape.output().offset);
  }

  Learner* learner_;
  std::vector<double> trial_;
  std::vector<double> gradient_;
  VectorXd half_gradient_;
  MatrixXd model_;
  double loss_ = INFINITY;
  double damping_ = 0;
  double foreseen_ = 0;
  size_t refusals_ = 0;
  size_t slow_steps_ = 0;
  bool moved_ = false;
  bool running_ = true;
};

}  // namespace

void follow_gauss_newton(const Workbench& bench, std::span<Learner> learners,
                         const Training& training) {
  const Architecture& shape = shared_shape(learners);
  const size_t order = moment_order(shape);
  if (training.objective != Objective::criterion || training.only_unit ||
      training.frozen_layers > 0) {
    throw std::invalid_argument("Levenberg-Marquardt trains a whole layer on the criterion");
  }
  std::vector<Marquardt> searches(learners.begin(), learners.end());
  std::vector<Member> members;
  for (size_t step = 1; step <= training.evaluations && !searches.empty(); ++step) {
    members.resize(searches.size());
    std::ranges::transform(searches, members.begin(), &Marquardt::at_trial);
    bench.engine.evaluate(shape, {}, members);
    for (size_t k = 0; k < searches.size(); ++k)
      searches[k].tell(members[k].losses.training, training.tolerance);
    if (step == training.evaluations || (training.should_stop && training.should_stop())) return;
    std::erase_if(searches, [](const Marquardt& search) { return !search.running(); });

    members.clear();
    std::vector<size_t> places(searches.size());
    for (size_t k = 0; k < searches.size(); ++k) {
      places[k] = members.size() * order * order;
      if (searches[k].needs_model()) members.push_back(searches[k].at_best());
    }
    const std::vector<double> moments = bench.engine.derivative_moments(shape, members);
    parallel_for(bench.threads, searches.size(), [&](size_t k, size_t /*thread*/) {
      if (searches[k].needs_model())
        searches[k].set_model(&moments[places[k]], static_cast<Index>(order));
      searches[k].propose();
    });
  }
}

}  // namespace growmlp
