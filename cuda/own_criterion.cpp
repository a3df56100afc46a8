#include "own_criterion.hpp"

#include "engine/own_criterion.hpp"
#include "loss.hpp"

namespace growmlp::cuda {
namespace {

MemberScatter scatter_in(const double* sums, const Scatter& scatter, const Member& member) {
  const auto mean = [&](size_t row, size_t column) {
    return sums[row * scatter.columns() + column] / member.fold->training_weight;
  };
  MemberScatter result;
  for (size_t i = 0; i < scatter.features; ++i) result.means.push_back(mean(scatter.ones_row(), i));
  for (size_t i = 0; i < scatter.features; ++i) {
    for (size_t j = 0; j < scatter.features; ++j) {
      result.total.push_back(mean(std::min(i, j), std::max(i, j)) -
                             result.means[i] * result.means[j] +
                             (i == j ? member.penalties.ridge : 0));
    }
    for (size_t c = 0; c < scatter.targets; ++c)
      result.cross.push_back(mean(scatter.target_row(c), i));
  }
  return result;
}

/// Sums the gradients of one group, with each pull's outgoing weights in place of the read-out.
void sum_gradients(Driver& driver, Context<double>& context, const Architecture& shape,
                   const Request& request, std::span<Member> members,
                   std::span<const CriterionPull> pulls) {
  const PlacedLayer& output = shape.output();
  const size_t rank = std::ranges::max_element(pulls, {}, &CriterionPull::rank)->rank;
  const Architecture pulled = with_output_count(shape, rank);
  const Lines mixing = context.workspace.matrix(kCandidates, rank, output.width + output.units);
  std::vector<double> mixings(members.size() * mixing.member_stride);
  std::vector<double> weights(members.size() * pulled.weight_count());
  std::vector<Member> copies(members.begin(), members.end());
  for (size_t k = 0; k < members.size(); ++k) {
    std::ranges::copy(pulls[k].mixing, &mixings[k * mixing.member_stride]);
    copies[k].weights =
        std::span(weights).subspan(k * pulled.weight_count(), pulled.weight_count());
    std::ranges::copy(pulls[k].outgoing, std::copy_n(members[k].weights.data(), output.offset,
                                                     copies[k].weights.data()));
  }
  const Stream& stream = context.stream;
  const Lines results = context.workspace.matrix(kResults, 1, output.offset);
  const Drain drain(stream);
  driver.upload_records(context.batch, copies);
  stream.upload(mixing.data, mixings.data(), mixings.size());
  stream.zero(results.data, members.size() * results.stride);
  driver.for_each_tile(context, [&](size_t /*first_row*/) {
    if (!driver.has_one_tile<double>()) compute_hidden(context, shape);
    set_output_deltas(context, pulled, mixing);
    back_propagate(context, pulled, request, results);
  });
  double* fetched = driver.fetch(results.data, members.size() * results.stride);
  if (driver.reduction() != nullptr)
    driver.reduction()->sum({fetched, members.size() * results.stride});
  for (size_t k = 0; k < members.size(); ++k)
    std::copy_n(fetched + k * results.stride, output.offset, members[k].gradient.begin());
}

}  // namespace

void evaluate_own(Driver& driver, Evaluator& evaluator, const Architecture& shape,
                  const Request& request, std::span<Member> members,
                  const LayerCriterion& criterion) {
  if (members.empty()) return;
  const PlacedLayer& output = shape.output();
  const Scatter scatter{output.reads(), output.units};
  // With room for a pull of any rank.
  const Architecture wide = with_output_count(shape, std::max(output.reads(), output.units));
  Needs needs = driver.basic_needs(wide);
  needs[kResults] = output.offset;
  needs[kCandidates] = wide.output().units * (output.width + output.units);
  need_loss(wide, needs);
  need_scatter(scatter, needs);
  driver.for_each_group(needs, members, [&](Context<double>& context, size_t first) {
    const std::span<Member> group = members.subspan(first, context.batch.members);
    evaluator.sum_scatter(context, shape, scatter);
    const double* sums = driver.fetch(context.workspace.data(kSums), group.size() * scatter.size());
    std::vector<CriterionPull> pulls(group.size());
    driver.on_host_threads(group.size(), scatter.size(), [&](size_t k) {
      pulls[k] = {criterion, scatter_in(sums + k * scatter.size(), scatter, group[k]),
                  *group[k].fold};
    });
    if (request.gradient && output.offset > 0)
      sum_gradients(driver, context, shape, request, group, pulls);
    for (size_t k = 0; k < group.size(); ++k)
      finish_member(shape, request, pulls[k].value, group[k]);
  });
}

}  // namespace growmlp::cuda
