#include "methods/auto/distil/distil.hpp"

#include <algorithm>
#include <numeric>

#include "engine/threads.hpp"
#include "growth/pruning.hpp"
#include "growth/unit_pruning.hpp"
#include "methods/auto/distil/monotone_students.hpp"
#include "methods/auto/training/trainer.hpp"
#include "model/assembly.hpp"

namespace growmlp::automatic {
namespace {

/// Those on which units are compared.
constexpr size_t kScatterRows = 600;

/// A student in training, and the number of parameters that it must end with.
struct Goal {
  size_t start = 0;
  size_t budget = SIZE_MAX;
  /// Whether the budget follows from a limit on flash, which shows only as the network shrinks.
  bool fills_flash = false;
  /// Of the sizes that were pruned from one student, only the smallest is pruned further.
  bool goes_on = true;
};

/// What decides whether a trained student is pruned further.
struct Size {
  size_t parameters = 0;
  /// The most that the user allows a network like it.
  size_t limit = SIZE_MAX;
  /// Its loss against the teacher's answers.
  double gap = 0;
  /// It is dense, and needed no wider one. Half its size is then seldom the smallest that serves.
  bool is_roomy = false;
};

/// The recipe's layers, narrowed to the user's limit on units.
std::vector<size_t> within_unit_limit(std::vector<size_t> hidden, const Context& context) {
  const size_t limit = context.limits().units();
  const size_t units = std::reduce(hidden.begin(), hidden.end());
  if (units <= limit) return hidden;
  if (limit == 0) return {};
  for (size_t& width : hidden) width = width * limit / units;
  // A last layer that is narrower than the outputs could not tell them apart.
  return hidden.back() < context.job.schema.outputs() ? std::vector{limit} : hidden;
}

class Distillation {
 public:
  Distillation(const Context& context, const TraineeMaker& maker, TransferSet& transfer,
               const Teacher& teacher, double negligible_gap, const Deadline& deadline)
      : context_(context),
        settings_(context.settings.students),
        maker_(maker),
        transfer_(transfer),
        teacher_(teacher),
        negligible_gap_(negligible_gap),
        deadline_(deadline.at_share(round_share(0))),
        limits_(context.limits()),
        rows_(std::clamp(context.job.table.rows(), settings_.least_rows, settings_.most_rows)) {}

  std::vector<Candidate> run() {
    descends_ = teacher_.traits().ancestor != nullptr && [&] {
      const std::vector<size_t> hidden = teacher_.traits().ancestor->network.shape.hidden_sizes();
      return within_unit_limit(hidden, context_) == hidden;
    }();
    if (descends_) {
      members_.push_back(maker_.make(settings_.fine_tuning, rows_, context_.random("ancestor"),
                                     *teacher_.traits().ancestor));
      goals_.emplace_back();
    } else {
      start_lineage(settings_.first);
      if (limits_.parameters() <= settings_.narrow_limit) start_lineage(settings_.narrow);
    }
    for (size_t round = 0; !members_.empty(); ++round) {
      deadline_ = deadline_.at_share(round_share(round));
      if (deadline_.passed()) break;
      train_round();
      context_.progress.end_stage(deadline_);
    }
    if (!members_.empty()) context_.progress.note_cut_short();
    return std::move(candidates_);
  }

 private:
  /// Each round may take a third of the time that is left.
  double round_share(size_t round) const {
    return 1 - (1 - context_.settings.time.growth) * std::pow(2.0 / 3, round + 1);
  }

  void start_lineage(Recipe recipe) {
    recipe.bins = std::min(recipe.bins, teacher_.traits().bins);
    recipe.hidden = within_unit_limit(recipe.hidden, context_);
    members_.push_back(constrained_
                           ? monotone_student(context_, maker_, transfer_, recipe, rows_, deadline_)
                           : maker_.make(recipe, rows_, context_.random(recipe.name)));
    goals_.emplace_back();
  }

  /// Whether the largest student so far is held back by its size, and a larger one is allowed.
  bool wants_a_wide_student() const {
    if (!settings_.wide || students_.empty()) return false;
    const Size& best =
        *std::ranges::min_element(students_, {}, [](const Size& s) { return s.gap; });
    const std::vector<size_t>& hidden = settings_.wide->hidden;
    const std::optional<Evaluation>& own = teacher_.traits().held_out;
    const double enough = std::min(settings_.wide_gap * negligible_gap_,
                                   own ? settings_.wide_share * own->loss : INFINITY);
    return best.gap > enough && best.parameters < best.limit &&
           within_unit_limit(hidden, context_) == hidden;
  }

  size_t limit_for(const CurvedNetwork& network) const {
    // The levels' numbers are not pruned, and take their part first.
    if (!limits_.limits_flash() && transfer_.schema().level_parameters() == 0)
      return limits_.parameters();
    const Model model = assemble_model(transfer_.schema(), compacted(network));
    const size_t limit = limits_.parameters(model);
    return limit == SIZE_MAX ? limit : limit - std::min(limit, model.schema.level_parameters());
  }

  /// As the curves go on training, their rounded forms may need a few more knots.
  void prune_to_fit(Trainee& member) const {
    const size_t spare = transfer_.schema().outputs() + member.learned.curves.size() / 2;
    for (size_t live = SIZE_MAX; live > live_parameters(member.learned);) {
      live = live_parameters(member.learned);
      const size_t limit = limit_for(member.learned);
      if (live + spare > limit)
        prune_weights(member.learned, member.saliency, limit - std::min(limit, spare));
    }
  }

  /// The budget falls fast at first, and is met halfway, which leaves time to recover.
  void prune(Trainee& member, Goal& goal, double done) const {
    if (goal.start <= goal.budget || member.saliency.empty()) return;
    const double left = std::max(0.0, 1 - done / settings_.pruning_share);
    if (goal.fills_flash) goal.budget = std::min(limit_for(member.learned), goal.start - 1);
    const auto excess =
        static_cast<size_t>(static_cast<double>(goal.start - goal.budget) * left * left * left);
    prune_weights(member.learned, member.saliency, goal.budget + excess);
    if (excess > 0) return;
    if (goal.fills_flash) prune_to_fit(member);
    goal.start = goal.budget;
    member.reports = context_.method.max_seconds.has_value();
  }

  void train_round() {
    std::vector<Architecture> shapes;
    for (Trainee& member : members_) {
      member.teacher_outputs = transfer_.answers();
      member.objective = transfer_.objective();
      member.reports = member.reports || constrained_;
      shapes.push_back(member.learned.network.shape);
    }
    const auto prune_all = [&] {
      parallel_for(context_.job.threads(), members_.size(), [&](size_t k, size_t /*thread*/) {
        const double done = static_cast<double>(members_[k].steps_taken) /
                            static_cast<double>(members_[k].schedule.steps);
        prune(members_[k], goals_[k], done);
        if (constrained_) {
          keep_monotone(transfer_.schema(), members_[k],
                        goals_[k].budget == SIZE_MAX ? &shapes[k] : nullptr);
        }
      });
    };
    const bool prunes =
        std::ranges::any_of(goals_, [](const Goal& g) { return g.start > g.budget; });
    size_t shortest = SIZE_MAX;
    for (const Trainee& member : members_) shortest = std::min(shortest, member.schedule.steps);
    const size_t steps = constrained_ ? kStepsBetweenSignChecks
                         : prunes     ? shortest / settings_.prunings + 1
                                      : 0;
    train(context_, deadline_, members_,
          {[&]() -> Engine& { return transfer_.engine(); }, steps, prune_all});
    std::vector<Trainee> trained;
    std::vector<bool> goes_on;
    std::vector<bool> is_dense;
    for (size_t k = 0; k < members_.size(); ++k) {
      if (members_[k].failed() || members_[k].steps_taken == 0) continue;
      trained.push_back(std::move(members_[k]));
      goes_on.push_back(goals_[k].goes_on);
      is_dense.push_back(goals_[k].budget == SIZE_MAX && goals_[k].goes_on);
    }
    members_.clear();
    goals_.clear();
    const size_t first = students_.size();
    for (const Trainee& member : trained) {
      const CurvedNetwork network = compacted(member.learned);
      const Gap gap = transfer_.gap_of(network);
      students_.push_back({live_parameters(member.learned), limit_for(member.learned), gap.loss});
      candidates_.push_back(candidate_of(Candidate::Kind::student,
                                         assemble_model(transfer_.schema(), network),
                                         teacher_.expected(gap)));
      context_.progress.report(candidates_.back().units(), candidates_.back().held_out.error);
    }
    const bool widens = first == 0 && !descends_ && wants_a_wide_student();
    if (widens) start_lineage(settings_.wide.value());
    if (first == 0 && !trained.empty() && !descends_) {
      students_[0].is_roomy =
          settings_.wide ? !widens : students_[0].gap < settings_.roomy_gap * negligible_gap_;
    }
    for (size_t k = 0; k < trained.size() && !widens; ++k) {
      if (goes_on[k]) continue_lineage(trained[k], students_[first + k]);
      if (is_dense[k]) start_dense_student(trained[k], students_[first + k]);
    }
  }

  /// Sizes are the user's limit, or else one, times powers of two.
  size_t next_budget(const Size& student) const {
    const size_t limit = student.limit;
    // A student with accuracy to spare, or far over the limit, can lose more at once.
    const bool quartered =
        student.is_roomy || student.gap < settings_.quartering_gap * negligible_gap_ ||
        student.parameters / 8 > limit || student.parameters > settings_.quartering_parameters;
    const bool halved_again =
        student.is_roomy && student.gap < settings_.roomy_gap * negligible_gap_;
    const double most = static_cast<double>(student.parameters) * (halved_again ? 0.175
                                                                   : quartered  ? 0.35
                                                                                : 0.7);
    const double unit = limit == SIZE_MAX ? 1 : static_cast<double>(std::max<size_t>(limit, 1));
    const auto budget = static_cast<size_t>(unit * std::exp2(std::floor(std::log2(most / unit))));
    return student.parameters > limit ? std::max(budget, limit) : budget;
  }

  /// Whether a smaller student could be chosen, or would add to the curve of size against error.
  bool worth_pruning(const Size& student) const {
    const Size* best = nullptr;
    for (const Size& other : students_) {
      if (other.parameters <= student.parameters && other.gap < student.gap) return false;
      if (other.parameters <= other.limit && (best == nullptr || other.gap < best->gap))
        best = &other;
    }
    return student.parameters > student.limit || context_.method.max_error ||
           student.gap < best->gap + settings_.curve_reach * negligible_gap_;
  }

  size_t least_budget(const Size& student) const {
    return std::clamp<size_t>(student.limit, 1, settings_.fewest_parameters);
  }

  /// The next few sizes, or only one on the way down to the user's limit.
  void continue_lineage(const Trainee& parent, const Size& student) {
    if (!settings_.pruning || !worth_pruning(student)) return;
    std::vector<size_t> budgets;
    std::vector<size_t> units;
    for (size_t budget = next_budget(student);
         budget >= least_budget(student) && budgets.size() < settings_.sizes_in_round;
         budget /= 2) {
      budgets.push_back(budget);
      // Weights that move between units could take a sign that a direction forbids.
      units.push_back(constrained_ ? SIZE_MAX
                                   : std::lround(settings_.units_per_root_parameter *
                                                 std::sqrt(static_cast<double>(budget))));
      if (budget > student.limit) break;
    }
    std::vector<CurvedNetwork> starts =
        with_fewer_units(parent.learned, parent.saliency, transfer_.sample(kScatterRows), units);
    parallel_for(context_.job.threads(), starts.size(), [&](size_t k, size_t /*thread*/) {
      prune_curves(starts[k], parent.saliency, budgets[k], maker_.distributions());
    });
    for (size_t k = 0; k < starts.size(); ++k) {
      start_pruning(starts[k], student, budgets[k]);
      goals_.back().goes_on = k + 1 == starts.size();
    }
  }

  /// In bytes, a layer with all its weights holds twice as many as a pruned one, and is quicker. So
  /// one student meets that limit of flash by losing units alone.
  void start_dense_student(const Trainee& parent, const Size& student) {
    if (!limits_.limits_flash() || context_.method.flash_type != NumberType::int8 || constrained_ ||
        student.parameters <= student.limit || !settings_.pruning)
      return;
    std::vector<size_t> counts;
    for (size_t units = Candidate::hidden_units(parent.learned.network.shape); units > 2;)
      counts.push_back(units -= units / 40 + 1);
    std::vector<CurvedNetwork> starts =
        with_fewer_units(parent.learned, parent.saliency, transfer_.sample(kScatterRows), counts);
    // The curves may need a few more knots once they have trained on.
    const size_t room = context_.method.max_flash.value() * 49 / 50;
    const auto fitting = std::ranges::partition_point(starts, [&](CurvedNetwork& start) {
      prune_curves(start, parent.saliency, limits_.parameters(), maker_.distributions());
      start = compacted(start);
      return limits_.flash_of(assemble_model(transfer_.schema(), start)) > room;
    });
    if (fitting == starts.end()) return;
    Recipe recipe = settings_.pruning.value();
    recipe.length *= settings_.length_at_limit;
    members_.push_back(maker_.make(recipe, rows_, context_.random("dense"), *fitting));
    goals_.push_back({.goes_on = false});
  }

  void start_pruning(const CurvedNetwork& start, const Size& student, size_t budget) {
    Recipe recipe = settings_.pruning.value();
    if (constrained_) recipe.curve_rate = 0;
    if (budget <= settings_.few_parameters) recipe.rate *= settings_.rate_for_few;
    if (budget == student.limit) recipe.length *= settings_.length_at_limit;
    Trainee& member = members_.emplace_back(
        maker_.make(recipe, rows_, context_.random(recipe.name).fork(budget), compacted(start)));
    goals_.push_back({live_parameters(member.learned), budget,
                      budget == student.limit && limits_.limits_flash()});
    // Pruning reads the weights and their saliency between calls.
    member.reports = member.reports || goals_.back().start > budget;
  }

  const Context& context_;
  const StudentSettings& settings_;
  const TraineeMaker& maker_;
  TransferSet& transfer_;
  const Teacher& teacher_;
  /// A gap that is too small to be worth a larger student.
  double negligible_gap_;
  /// Of the current round.
  Deadline deadline_;
  Limits limits_;
  bool constrained_ = std::ranges::any_of(transfer_.schema().inputs, &Variable::has_direction);
  /// The table's, as far as they set a student's steps.
  size_t rows_;
  /// Whether the students are pruned from a network of the teacher's.
  bool descends_ = false;
  std::vector<Trainee> members_;
  std::vector<Goal> goals_;
  /// One of each for every student so far.
  std::vector<Size> students_;
  std::vector<Candidate> candidates_;
};

}  // namespace

std::vector<Candidate> distil(const Context& context, const Plan& plan, const Teacher& teacher,
                              const Deadline& deadline) {
  const TeacherTraits& traits = teacher.traits();
  const ChoiceSettings& choice = context.settings.choice;
  std::vector<Candidate> students;
  if (traits.held_out && deadline.passed()) {
    context.progress.note_cut_short();
    return students;
  }
  TransferSet transfer(context, plan, teacher);
  const TraineeMaker maker(context, *traits.schema, JoinedRows(*traits.schema, traits.rows),
                           plan.clocks);
  if (!traits.held_out) {
    context.limits().require_room_for_constant(assemble_model(*traits.schema, maker.constant()));
    students.push_back(candidate_of(Candidate::Kind::student,
                                    assemble_model(*traits.schema, maker.constant()),
                                    teacher.expected(transfer.gap_of(maker.constant()))));
  }
  // With no held-out loss to say how noisy the truth is, the constant's gap sets the scale.
  const double negligible_gap =
      traits.held_out ? traits.worth_of_halving : choice.negligible_imitation * students[0].loss();
  std::ranges::move(Distillation(context, maker, transfer, teacher, negligible_gap, deadline).run(),
                    std::back_inserter(students));
  return students;
}

}  // namespace growmlp::automatic
