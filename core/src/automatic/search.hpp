#pragma once

#include "automatic/workshop.hpp"

namespace growmlp::automatic {

/// Which networks the default method tries on one encoding of the table. docs/default-fit.md gives
/// the reasons.
class Search {
 public:
  /// Tries a constant, a linear model and the narrowest layers.
  Search(const AutomaticMethod& method, const Job& job, Schema schema, const Deadline& deadline);

  const Trial& best() const { return least_loss(trials_); }
  /// Tries the rest, and trains the one chosen.
  Outcome finish();

 private:
  /// One hidden layer as it widens, at a few strengths of decay, weakest first.
  struct Growth {
    std::vector<Trial> front;
    /// Where its trials start among all.
    size_t first = 0;
  };

  bool classifies() const { return schema_.task == Task::classify; }
  bool affordable(const Architecture& shape) const;
  size_t affordable_width(const Trial& trial, size_t wanted) const;
  void advance(std::vector<Trial>& trials, size_t units);
  Growth start_growth(bool shortcuts) const;
  StopReason grow(Growth& growth, size_t limit);
  void deepen(size_t width);

  const AutomaticMethod& method_;
  const Job& job_;
  Schema schema_;
  const Deadline& deadline_;
  Workshop workshop_;
  size_t unit_limit_;
  std::vector<Trial> trials_;
  Trial linear_;
  Growth plain_;
};

}  // namespace growmlp::automatic
