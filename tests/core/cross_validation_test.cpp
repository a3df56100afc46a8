#include "methods/cross_validation.hpp"

#include "support/cases.hpp"

namespace growmlp::test {
namespace {

Table small_noise_table() {
  Table table;
  table.add_column("x", random_values(30, 1));
  table.add_column("y", random_values(30, 2));
  return table;
}

TEST(CrossValidation, ItsFitsShareOneTimeLimit) {
  const FitOptions options{.method = AutomaticMethod{.max_seconds = 12}, .cv = 3};
  double total = 0;
  for (size_t index = 0; index <= 3; ++index)
    total += std::get<AutomaticMethod>(share_of_fits(options, index).method).max_seconds.value();
  EXPECT_EQ(total, 12);
}

TEST(CrossValidation, ProgressNeverRunsBackwards) {
  std::vector<double> fractions;
  const Fitted fitted =
      fit(small_noise_table(),
          {.method = AutomaticMethod{.max_parameters = 12, .effort = Effort::quick},
           .on_progress = [&](const Progress& now) { fractions.push_back(now.fraction); },
           .cv = 2});
  EXPECT_TRUE(fitted.report.cross_validated);
  EXPECT_TRUE(std::ranges::is_sorted(fractions));
  EXPECT_GT(fractions.back(), 0.6);
}

TEST(CrossValidation, GivesNoFigureOnceInterrupted) {
  bool in_last_fold = false;
  const AutomaticMethod method{
      .max_parameters = 12, .interrupted = [&] { return in_last_fold; }, .effort = Effort::quick};
  const Fitted fitted =
      fit(small_noise_table(),
          {.method = method,
           .on_progress = [&](const Progress& now) { in_last_fold = now.fraction > 0.66; },
           .cv = 2});
  EXPECT_TRUE(in_last_fold);
  EXPECT_FALSE(fitted.report.cross_validated);
  EXPECT_NE(fitted.report.stop_reason, StopReason::interrupted);
}

}  // namespace
}  // namespace growmlp::test
