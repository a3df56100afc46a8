#include "methods/auto/students.hpp"

#include <algorithm>
#include <numeric>

#include "growth/pruning.hpp"
#include "methods/auto/monotone_students.hpp"
#include "model/assembly.hpp"

namespace growmlp::automatic {
namespace {

/// A student in training, and the number of parameters that it must end with.
struct Goal {
  size_t start = 0;
  size_t budget = SIZE_MAX;
  /// Whether the budget follows from a limit on flash, which shows only as the network shrinks.
  bool fills_flash = false;
};

/// The recipe's layers, narrowed to the user's limit on units.
std::vector<size_t> within_unit_limit(std::vector<size_t> hidden, const Session& session) {
  const size_t limit = session.job().options.max_units.value_or(SIZE_MAX);
  const size_t units = std::reduce(hidden.begin(), hidden.end());
  if (units <= limit) return hidden;
  if (limit == 0) return {};
  for (size_t& width : hidden) width = width * limit / units;
  // A last layer that is narrower than the outputs could not tell them apart.
  return hidden.back() < session.job().schema.outputs() ? std::vector{limit} : hidden;
}

class Distillation {
 public:
  Distillation(Session& session, const TraineeMaker& maker, Lessons& lessons,
               const TeacherTraits& teacher)
      : session_(session),
        settings_(session.settings().students),
        maker_(maker),
        lessons_(lessons),
        teacher_(teacher),
        size_limit_(session.size_limit()),
        rows_(std::clamp(session.job().table.rows(), settings_.least_rows, settings_.most_rows)) {}

  std::vector<Student> run() {
    const bool descends = teacher_.ancestor != nullptr && [&] {
      const std::vector<size_t> hidden = teacher_.ancestor->network.shape.hidden_sizes();
      return within_unit_limit(hidden, session_) == hidden;
    }();
    if (descends) {
      members_.push_back(maker_.make(settings_.fine_tuning, rows_, session_.random("ancestor"),
                                     *teacher_.ancestor));
      goals_.emplace_back();
    } else {
      start_lineage(settings_.first);
      if (size_limit_.parameters() <= settings_.narrow_limit) start_lineage(settings_.narrow);
    }
    for (size_t round = 0; !members_.empty(); ++round) {
      // Each round may take a third of the time that is left.
      session_.allow(1 - (1 - session_.settings().time.growth) * std::pow(2.0 / 3, round + 1));
      if (session_.out_of_time()) break;
      train_round();
      if (round == 0 && !descends && wants_a_wide_student()) start_lineage(settings_.wide.value());
    }
    return std::move(students_);
  }

 private:
  void start_lineage(Recipe recipe) {
    recipe.bins = std::min(recipe.bins, teacher_.bins);
    recipe.hidden = within_unit_limit(recipe.hidden, session_);
    members_.push_back(constrained_ ? monotone_student(session_, maker_, lessons_, recipe, rows_)
                                    : maker_.make(recipe, rows_, session_.random(recipe.name)));
    goals_.emplace_back();
  }

  /// Whether the largest student so far is held back by its size, and a larger one is allowed.
  bool wants_a_wide_student() const {
    if (!settings_.wide || students_.empty()) return false;
    const Student& best =
        *std::ranges::min_element(students_, {}, [](const Student& s) { return s.gap.loss; });
    const std::vector<size_t>& hidden = settings_.wide->hidden;
    return best.gap.loss > settings_.wide_gap * teacher_.negligible_gap &&
           best.parameters < best.limit && within_unit_limit(hidden, session_) == hidden;
  }

  size_t limit_for(const CurvedNetwork& network) const {
    if (!size_limit_.limits_flash()) return size_limit_.parameters();
    return size_limit_.parameters(assemble_model(lessons_.schema(), compacted(network)));
  }

  /// As the curves go on training, their rounded forms may need a few more knots.
  void prune_to_fit(Trainee& member) const {
    const size_t spare = lessons_.schema().outputs() + member.learned.curves.size() / 2;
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
    member.reports = session_.method().max_seconds.has_value();
  }

  void train_round() {
    constexpr size_t kStepsBetweenPrunings = 32;
    std::vector<Architecture> shapes;
    for (Trainee& member : members_) {
      member.teacher_outputs = lessons_.answers();
      member.reports = member.reports || constrained_;
      shapes.push_back(member.learned.network.shape);
    }
    const auto prune_all = [&] {
      for (size_t k = 0; k < members_.size(); ++k) {
        const double done = static_cast<double>(members_[k].steps_taken) /
                            static_cast<double>(members_[k].schedule.steps);
        prune(members_[k], goals_[k], done);
        if (constrained_) {
          keep_monotone(lessons_.schema(), members_[k],
                        goals_[k].budget == SIZE_MAX ? &shapes[k] : nullptr);
        }
      }
    };
    const bool prunes =
        std::ranges::any_of(goals_, [](const Goal& g) { return g.start > g.budget; });
    const size_t steps = constrained_ ? kStepsBetweenSignChecks
                         : prunes     ? kStepsBetweenPrunings
                                      : 0;
    session_.train(members_, {[&]() -> Engine& { return lessons_.engine(); }, steps, prune_all});
    std::vector<Trainee> trained;
    std::vector<bool> dense;
    for (size_t k = 0; k < members_.size(); ++k) {
      if (members_[k].failed() || members_[k].steps_taken == 0) continue;
      trained.push_back(std::move(members_[k]));
      dense.push_back(goals_[k].budget == SIZE_MAX);
    }
    members_.clear();
    goals_.clear();
    const size_t first = students_.size();
    for (const Trainee& member : trained) {
      Student student{compacted(member.learned),
                      live_parameters(member.learned),
                      limit_for(member.learned),
                      {}};
      student.gap = lessons_.gap_of(student.network);
      students_.push_back(std::move(student));
    }
    for (size_t k = 0; k < trained.size(); ++k) {
      if (session_.settings().together) {
        if (dense[k]) fan_out(trained[k], students_[first + k]);
      } else {
        continue_lineage(trained[k], students_[first + k]);
      }
    }
  }

  /// Sizes are the user's limit, or else one, times powers of two.
  size_t next_budget(const Student& student) const {
    const size_t limit = student.limit;
    // A student with accuracy to spare, or far over the limit, can lose more at once.
    const bool leaps = student.gap.loss < settings_.leap_gap * teacher_.negligible_gap ||
                       student.parameters / 8 > limit ||
                       student.parameters > settings_.leap_parameters;
    const double most = static_cast<double>(student.parameters) * (leaps ? 0.35 : 0.7);
    const double unit = limit == SIZE_MAX ? 1 : static_cast<double>(std::max<size_t>(limit, 1));
    const auto budget = static_cast<size_t>(unit * std::exp2(std::floor(std::log2(most / unit))));
    return student.parameters > limit ? std::max(budget, limit) : budget;
  }

  /// Whether a smaller student could be chosen, or would add to the curve of size against error.
  bool worth_pruning(const Student& student) const {
    const Student* best = nullptr;
    for (const Student& other : students_) {
      if (other.parameters <= student.parameters && other.gap.loss < student.gap.loss) return false;
      if (other.parameters <= other.limit && (best == nullptr || other.gap.loss < best->gap.loss))
        best = &other;
    }
    return student.parameters > student.limit || session_.method().max_error ||
           student.gap.loss < best->gap.loss + settings_.curve_reach * teacher_.negligible_gap;
  }

  size_t least_budget(const Student& student) const {
    return std::clamp<size_t>(student.limit, 1, settings_.fewest_parameters);
  }

  void continue_lineage(const Trainee& parent, const Student& student) {
    const size_t budget = next_budget(student);
    if (settings_.pruning && budget >= least_budget(student) && worth_pruning(student))
      start_pruning(parent, student, budget, 1, students_.size());
  }

  /// Every size that a lineage could pass through, but for those over the user's limit.
  void fan_out(const Trainee& parent, const Student& student) {
    if (!settings_.pruning || !worth_pruning(student)) return;
    for (size_t budget = std::min(next_budget(student), student.limit);
         budget >= least_budget(student); budget /= 2)
      start_pruning(parent, student, budget, settings_.length_together, budget);
  }

  void start_pruning(const Trainee& parent, const Student& student, size_t budget, double length,
                     size_t stream) {
    CurvedNetwork network = parent.learned;
    prune_curves(network, parent.saliency, budget, maker_.distributions());
    Recipe recipe = *settings_.pruning;
    if (constrained_) recipe.curve_rate = 0;
    recipe.length *= length * (budget == student.limit ? settings_.length_at_limit : 1);
    Trainee& member = members_.emplace_back(
        maker_.make(recipe, rows_, session_.random(recipe.name).fork(stream), compacted(network)));
    goals_.push_back({live_parameters(member.learned), budget,
                      budget == student.limit && size_limit_.limits_flash()});
    // Pruning reads the weights and their saliency between calls.
    member.reports = member.reports || goals_.back().start > budget;
  }

  Session& session_;
  const StudentSettings& settings_;
  const TraineeMaker& maker_;
  Lessons& lessons_;
  TeacherTraits teacher_;
  SizeLimit size_limit_;
  bool constrained_ = std::ranges::any_of(lessons_.schema().inputs, &Variable::direction);
  /// The table's, as far as they set a student's steps.
  size_t rows_;
  std::vector<Trainee> members_;
  std::vector<Goal> goals_;
  std::vector<Student> students_;
};

}  // namespace

std::vector<Student> distil(Session& session, const TraineeMaker& maker, Lessons& lessons,
                            const TeacherTraits& teacher) {
  return Distillation(session, maker, lessons, teacher).run();
}

}  // namespace growmlp::automatic
