#include <algorithm>

#include "engine/contract.hpp"
#include "engine/minibatch.hpp"
#include "engine/minimum_norm.hpp"
#include "engine/network.hpp"
#include "engine/own_criterion.hpp"
#include "loss.hpp"
#include "minibatch.hpp"
#include "reference_backend.hpp"
#include "scatter.hpp"
#include "solve.hpp"

namespace growmlp::reference {
namespace {

/// Puts the least-squares read-out in the member's output layer and the sample's outputs.
void solve_readout(Sample& sample, const PlacedLayer& output, Member& member) {
  const Readout readout(sample, output, member.penalties.ridge);
  for (size_t c = 0; c < output.units; ++c) {
    const auto unit = member.weights.subspan(output.row(c), output.width);
    unit[0] = 0;
    for (size_t i = 0; i < output.reads(); ++i) {
      unit[1 + i] = readout.A(i, c);
      unit[0] -= readout.A(i, c) * readout.means[i];
      member.losses.criterion += readout.C(i, c) * readout.A(i, c);
    }
    for (size_t n = 0; n < sample.signals.rows; ++n) {
      sample.signals(n, output.first_signal + c) =
          unit_state(Activation::linear, unit, &sample.signals(n, output.first_read));
    }
  }
}

double gain(const Sample& sample, const Readout& readout, const PlacedLayer& layer,
            std::span<const double> unit, const Penalties& penalties) {
  Matrix h(sample.signals.rows, 1);
  for (size_t n = 0; n < h.rows; ++n) {
    h(n, 0) = unit_state(layer.activation, unit, sample.signals.row(n).data() + layer.first_read);
  }
  const double mean = sample.centre(h)[0];
  const double variance = sample.moment(h, h)(0, 0);
  const Matrix t = sample.moment(readout.H, h);
  const Matrix solved = solve_positive_definite(readout.T, t);
  double novelty = variance + penalties.ridge;
  for (size_t i = 0; i < t.rows; ++i) novelty -= t(i, 0) * solved(i, 0);

  // E'h = Y'h - A't, since E = Y - HA.
  Matrix fit = sample.moment(sample.Y, h);
  double explained = 0;
  for (size_t c = 0; c < fit.rows; ++c) {
    for (size_t i = 0; i < t.rows; ++i) fit(c, 0) -= readout.A(i, c) * t(i, 0);
    explained += fit(c, 0) * fit(c, 0);
  }
  const bool repeated = novelty <= kRepeatedUnit * (variance + mean * mean);
  return (repeated ? 0 : explained / novelty) - penalties.decay * squared_length(unit);
}

std::vector<std::uint8_t> matches(const MemoryRows& rows, std::span<const double> units,
                                  const CoverRequest& request) {
  const size_t width = 1 + rows.inputs();
  std::vector<std::uint8_t> matched(request.unmarked.begin(), request.unmarked.end());
  for (size_t n = 0; n < rows.rows(); ++n) {
    for (size_t c = 0; c < rows.targets(); ++c) {
      const double state =
          unit_state(request.activation, units.subspan(c * width, width), rows.inputs_of(n).data());
      if (!(std::abs(state - rows.targets_of(n)[c]) < request.tolerance)) matched[n] = 0;
    }
  }
  return matched;
}

class ReferenceEngine final : public Engine {
 public:
  ReferenceEngine(const RowSource& rows, Reduction* reduction)
      : rows_(MemoryRows::copy_of(rows)), reduction_(reduction) {}

  void evaluate(const Architecture& shape, const Request& request,
                std::span<Member> members) override {
    check_batch(rows_, shape, members);
    check_request(shape, request, members);
    for (Member& member : members) {
      member.losses = {};
      Sample sample(rows_, shape, member, reduction_);
      if (request.objective == Objective::criterion) solve_readout(sample, shape.output(), member);
      sum_loss(sample, shape, request, member);
      finish_member(shape, request, member);
    }
  }

  void evaluate_criterion(const Architecture& shape, const Request& request,
                          std::span<Member> members, const LayerCriterion& criterion) override {
    check_batch(rows_, shape, members);
    check_own_request(shape, request, members);
    for (Member& member : members) {
      const Sample sample(rows_, shape, member, reduction_);
      const Readout layer(sample, shape.output(), member.penalties.ridge);
      const CriterionValue given =
          checked_value(criterion, {layer.T.rows, layer.C.columns, layer.T.values, layer.C.values});
      if (request.gradient) sum_criterion_gradient(sample, layer.H, shape, given, member);
      finish_member(shape, request, given.value, member);
    }
  }

  std::vector<RankedUnit> screen(const Architecture& shape, std::span<const Member> members,
                                 std::span<const double> units, size_t keep) override {
    check_batch(rows_, shape, members);
    const auto [width, count] = candidate_layout(shape, members.size(), units.size(), keep);
    std::vector<RankedUnit> best(members.size() * keep);
    std::vector<double> gains(count);
    for (size_t k = 0; k < members.size(); ++k) {
      const Sample sample(rows_, shape, members[k], reduction_);
      const Readout readout(sample, shape.output(), members[k].penalties.ridge);
      for (size_t j = 0; j < count; ++j) {
        gains[j] = gain(sample, readout, growing_layer(shape),
                        units.subspan((k * count + j) * width, width), members[k].penalties);
      }
      rank_candidates(gains, std::span(best).subspan(k * keep, keep));
    }
    return best;
  }

  std::vector<double> drop_costs(const Architecture& shape,
                                 std::span<const Member> members) override {
    check_batch(rows_, shape, members);
    const PlacedLayer& layer = growing_layer(shape);
    const size_t reads = shape.output().reads();
    Matrix identity(reads, reads);
    for (size_t i = 0; i < reads; ++i) identity(i, i) = 1;
    std::vector<double> costs;
    for (const Member& member : members) {
      const Readout readout(Sample(rows_, shape, member, reduction_), shape.output(),
                            member.penalties.ridge);
      const Matrix inverse = solve_positive_definite(readout.T, identity);
      for (size_t unit = 0; unit < layer.units; ++unit) {
        const size_t i = reads - layer.units + unit;
        double outgoing = 0;
        for (const double weight : readout.A.row(i)) outgoing += weight * weight;
        const double length = squared_length(member.weights.subspan(layer.row(unit), layer.width));
        costs.push_back(outgoing / inverse(i, i) - member.penalties.decay * length);
      }
    }
    return costs;
  }

  std::vector<double> derivative_moments(const Architecture& shape,
                                         std::span<const Member> members) override {
    check_batch(rows_, shape, members);
    Matrix columns(rows_.rows(), moment_order(shape));
    const PlacedLayer& layer = shape.hidden()[0];
    std::vector<double> all;
    for (const Member& member : members) {
      const Sample sample(rows_, shape, member, reduction_);
      for (size_t n = 0; n < columns.rows; ++n) {
        const double* signals = sample.signals.row(n).data();
        double* next = std::copy_n(signals + shape.output().first_read, shape.output().reads(),
                                   &columns(n, 0));
        for (size_t unit = 0; unit < layer.units; ++unit) {
          const double steepness =
              unit_slope(layer.activation, member.weights.subspan(layer.row(unit), layer.width),
                         signals, signals[layer.first_signal + unit]);
          *next++ = steepness;
          for (size_t k = 0; k < shape.inputs(); ++k) *next++ = steepness * signals[k];
        }
        *next = 1;
      }
      const Matrix moments = sample.moment(columns, columns);
      all.insert(all.end(), moments.values.begin(), moments.values.end());
    }
    return all;
  }

  Cover cover(const CoverRequest& request) override {
    const size_t length = block_length(rows_, request);
    std::vector<std::vector<double>> units;
    std::vector<double> counts;
    for (size_t k = 0; k < request.blocks; ++k) {
      units.push_back(solve_minimum_norm(request.equations.subspan(k * length, length),
                                         1 + rows_.inputs(), rows_.targets()));
      counts.push_back(
          static_cast<double>(std::ranges::count(matches(rows_, units[k], request), 1)));
    }
    Cover cover = tally(counts, reduction_);
    cover.units = units[cover.best];
    cover.matched = matches(rows_, cover.units, request);
    return cover;
  }

  std::vector<double> forward(const Network& network, size_t layer) override {
    check_forward(rows_, network, layer);
    const PlacedLayer& wanted = network.shape.layers()[layer];
    std::vector<double> states;
    std::vector<double> signals(network.shape.signal_count());
    for (size_t n = 0; n < rows_.rows(); ++n) {
      std::ranges::copy(rows_.inputs_of(n), signals.begin());
      propagate(network.shape, network.weights, signals);
      const double* first = signals.data() + wanted.first_signal;
      states.insert(states.end(), first, first + wanted.units);
    }
    return states;
  }

  void advance(std::span<Trainee> members, size_t steps, Precision /*precision*/) override {
    check_trainees(rows_, members);
    for (Trainee& member : members) advance_member(rows_, member, steps);
  }

  std::vector<double> outputs(const CurvedNetwork& network, Precision /*precision*/) override {
    check_curved(rows_, network);
    std::vector<double> all;
    for (size_t n = 0; n < rows_.rows(); ++n) {
      const std::vector<double> signals = curved_signals(network, rows_.inputs_of(n));
      std::ranges::copy(std::span(signals).last(rows_.targets()), std::back_inserter(all));
    }
    return all;
  }

 private:
  MemoryRows rows_;
  Reduction* reduction_;
};

class ReferenceBackend final : public Backend {
 public:
  std::string name() const override { return "reference"; }
  std::string description() const override { return "plain float64 loops, 1 thread"; }
  std::unique_ptr<Engine> load(const RowSource& rows, Reduction* reduction) const override {
    return std::make_unique<ReferenceEngine>(rows, reduction);
  }
};

}  // namespace
}  // namespace growmlp::reference

std::unique_ptr<growmlp::Backend> growmlp::make_reference_backend() {
  return std::make_unique<reference::ReferenceBackend>();
}
