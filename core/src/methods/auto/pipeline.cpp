#include "methods/auto/pipeline.hpp"

#include "methods/auto/calibrate/calibrate.hpp"
#include "methods/auto/distil/distil.hpp"
#include "methods/auto/race/race.hpp"
#include "methods/auto/screen/screen.hpp"
#include "methods/auto/select/finish.hpp"
#include "methods/auto/select/select.hpp"

namespace growmlp::automatic {

Outcome run_pipeline(const AutomaticMethod& method, const Job& job, const Settings& settings) {
  const Deadline deadline(method, job.cluster);
  Checkpoint checkpoint(method, job);
  ProgressLog progress(job);
  const Context context{method, job, settings, checkpoint, progress};

  // How the rows depend on each other, and so which are held out. A new way to hold rows out goes
  // here.
  const Plan first = make_plan(method, job, settings);

  // The numbers that levels stand for, and which columns the networks read.
  Screened screened = screen(context, first, deadline);
  const auto& [plan, encodings] = screened;

  // Candidates with out-of-fold answers, and their best blend. A new kind of candidate goes here.
  const RaceResult raced = method.teacher ? RaceResult{} : race(context, screened, deadline);

  // Something that labels rows: that blend, or the user's own model.
  const std::unique_ptr<Teacher> teacher = make_teacher(context, plan, encodings, raced);

  // Small networks of many sizes that imitate it.
  std::vector<Candidate> candidates = raced.shortlist;
  if (raced.needs_students)
    std::ranges::move(distil(context, plan, *teacher, deadline), std::back_inserter(candidates));

  // The smallest that the user's limits admit, and that is about as good as the best.
  const Selection selection = select(context, std::move(candidates), raced, *teacher);
  Model model = finish(context, plan, selection, *teacher, deadline);

  // What to expect of it on new rows.
  Outcome outcome = calibrate(context, plan, std::move(model), selection, raced, *teacher);
  if (outcome.estimates)
    outcome.estimates->shuffled_error = shuffled_error(context, first, screened, raced, deadline);
  checkpoint.write();
  return outcome;
}

}  // namespace growmlp::automatic
