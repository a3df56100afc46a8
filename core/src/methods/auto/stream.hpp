#pragma once

#include "methods/auto/trainer.hpp"
#include "methods/auto/trials.hpp"

namespace growmlp::automatic {

/// A large table's rows in a random order, to train on in small batches. One pass then takes as
/// many steps as a quasi-Newton search does in a thousand.
class Stream {
 public:
  /// Leaves out the stored rows that are marked.
  Stream(Trainer& trainer, const Schema& schema, const std::vector<bool>& left_out);

  size_t rows() const { return rows_.rows(); }
  /// How many rows one training sees. It grows more slowly than the table.
  size_t usual_length() const;
  /// Trains the first of the trial's networks on `length` rows, at this share of the usual rate.
  Learner train(const Trial& trial, size_t length, double pace);

 private:
  Trainer& trainer_;
  TableRows rows_;
  Fold fold_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace growmlp::automatic
