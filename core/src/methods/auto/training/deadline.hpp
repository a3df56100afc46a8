#pragma once

#include <chrono>

#include "growmlp/cluster.hpp"
#include "growmlp/methods.hpp"

namespace growmlp::automatic {

/// When work must end: at a share of the user's time limit, or as soon as the user interrupts.
class Deadline {
 public:
  /// The whole limit, from now. The method must outlive it.
  Deadline(const AutomaticMethod& method, Cluster* cluster) : method_(&method), cluster_(cluster) {}

  /// The moment at which this share of the whole limit is spent.
  Deadline at_share(double share) const {
    Deadline earlier = *this;
    earlier.share_ = share;
    return earlier;
  }
  double share() const { return share_; }

  double seconds_left() const {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
    return share_ * method_->max_seconds.value_or(INFINITY) - spent.count();
  }
  /// Every process of a cluster must ask, since their clocks differ and all must stop together.
  bool passed() const {
    const bool late = (method_->interrupted && method_->interrupted()) || seconds_left() < 0;
    const bool can_pass = method_->max_seconds || method_->interrupted;
    return cluster_ != nullptr && can_pass ? cluster_->any(late) : late;
  }

 private:
  const AutomaticMethod* method_;
  Cluster* cluster_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double share_ = 1;
};

}  // namespace growmlp::automatic
