#include "population/phases.hpp"

#include <algorithm>

#include "population/kernels.hpp"

namespace growmlp::cuda {

void Phases::assign(const Queue& stream, std::span<const Part> members) {
  std::vector<Assignment> blocks;
  blocks.reserve(blocks_.size());
  for (size_t phase = 0; phase < kPhases; ++phase) {
    Span& span = spans_[phase] = {{blocks.size()}};
    for (unsigned k = 0; k < members.size(); ++k) {
      const Program::Work& work = members[k].program->phases[phase];
      for (const auto& [job, tile] : work.blocks)
        blocks.push_back({members[k].jobs + job, k, tile});
      span.starts.push_back(blocks.size());
      span.most_work = std::max(span.most_work, work.most_work);
    }
  }
  longest_basis_ = 0;
  most_knots_ = 0;
  for (const Part& member : members) {
    longest_basis_ = std::max(longest_basis_, member.program->longest_basis);
    for (const CurvePlace& curve : member.program->curves)
      most_knots_ = std::max<size_t>(most_knots_, curve.bins + 1);
  }
  if (blocks == blocks_) return;
  blocks_.clear();
  stream.upload(on_device_.reserve<Assignment>(blocks.size()), blocks.data(), blocks.size());
  blocks_ = std::move(blocks);
}

template <class Real>
void Phases::start(const Stream& stream, Launch<Real> what, size_t members) const {
  // Multiply-adds. A small GPU does these in a fifth of a second in float64, which keeps a launch
  // well short of a display's watchdog.
  constexpr double kMostWork = 1e10;
  const Span& span = spans_[static_cast<size_t>(what.phase)];
  const auto most = static_cast<size_t>(kMostWork / std::max(span.most_work, 1.0)) + 1;
  for (size_t first = span.starts[0]; first < span.starts[members]; first += most) {
    const size_t count = std::min(most, span.starts[members] - first);
    what.blocks = on_device_.data<Assignment>() + first;
    if (what.phase == Phase::pass) {
      run_passes(stream, what, count);
    } else if (what.phase == Phase::orthonormalise) {
      run_bases(stream, what, count, longest_basis_);
    } else {
      run_jobs(stream, what, count, most_knots_);
    }
  }
}

template void Phases::start(const Stream&, Launch<double>, size_t) const;
template void Phases::start(const Stream&, Launch<float>, size_t) const;

}  // namespace growmlp::cuda
