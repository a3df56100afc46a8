#pragma once

#include "population/program.hpp"

namespace growmlp::cuda {

/// The blocks of every phase, for all the members of a call.
class Phases {
 public:
  /// A member's program, and where its jobs are on the device.
  struct Part {
    const Program* program;
    const Job* jobs;
  };

  /// It uploads nothing if the last call had the same. The stream must be waited for before the
  /// next.
  void assign(const Queue& stream, std::span<const Part> members);

  /// Starts the phase for the first so many members.
  template <class Real>
  void start(const Stream& stream, Launch<Real> what, size_t members) const;

 private:
  struct Span {
    /// Where each member's blocks start, and then where the last one's end.
    std::vector<size_t> starts;
    double most_work = 0;
  };

  std::array<Span, kPhases> spans_;
  unsigned longest_basis_ = 0;
  size_t most_knots_ = 0;
  std::vector<Assignment> blocks_;
  Buffer on_device_;
};

}  // namespace growmlp::cuda
