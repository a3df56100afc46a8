#pragma once

#include "methods/auto/workshop.hpp"

namespace growmlp::automatic {

/// Which networks the default method tries on one encoding of the table. docs/default-fit.md gives
/// the reasons.
class Search {
 public:
  /// Tries a constant, a linear model and the narrowest layers.
  Search(Trainer& trainer, Schema schema, const Sample& sample);

  const Trial& best() const { return least_loss(trials_); }
  /// Each tries the rest, and trains the one chosen. The first is for a sample that is the whole
  /// table.
  Outcome finish_small();
  Outcome finish_large();

 private:
  /// One hidden layer as it widens, at a few strengths of decay, weakest first.
  struct Growth {
    std::vector<Trial> front;
    /// Where its trials start among all.
    size_t first = 0;
  };

  bool classifies() const { return schema_.task == Task::classify; }
  size_t rows() const { return workshop_->split().rows.rows(); }
  bool affordable(const Architecture& shape) const;
  size_t affordable_width(const Trial& trial, size_t wanted) const;
  void keep(std::span<const Trial> trials, size_t rows);
  void advance(std::vector<Trial>& trials, size_t units);
  Growth start_growth(bool shortcuts) const;
  StopReason grow(Growth& growth, size_t limit);
  void explore(size_t limit);
  void deepen(size_t width);
  Trial choose();
  Outcome outcome(const Trial& chosen, Network network) const;

  // In search_large.cpp.
  std::vector<Trial> widen_sample(const Sample& sample);
  size_t affordable_deep_width(size_t wanted) const;
  void grow_deep(const Sample& sample, size_t width);
  Network finish_on_table(const Trial& chosen);

  Trainer& trainer_;
  Schema schema_;
  std::unique_ptr<Workshop> workshop_;
  size_t unit_limit_;
  std::vector<Trial> trials_;
  Trial linear_;
  Growth plain_;
  StopReason reason_ = StopReason::no_held_out_gain;
};

}  // namespace growmlp::automatic
