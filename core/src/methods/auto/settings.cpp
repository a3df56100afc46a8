#include "methods/auto/settings.hpp"
#include <algorithm>
#include <cmath>

namespace growmlp::automatic {
namespace {

Recipe on_logarithms(Recipe recipe) {
  recipe.name += "-log";
  recipe.target = Recipe::Target::logarithm;
  return recipe;
}

/// Short or heavily decayed recipes win on noisy tables, so no training needs to stop early.
std::vector<Recipe> first_recipes() {
  // clang-format off
  const Recipe additive{.name = "additive", .curves = 1, .bins = 128, .length = 0.2,
                        .curve_rate = 3, .decay = 2, .curve_decay = 3};
  return {
      {.name = "plain", .hidden = {64, 32}, .length = 0.35, .rate = 0.08, .decay = 10},
      {.name = "curves-short", .hidden = {32, 32}, .bins = 128, .length = 0.22, .rate = 0.07,
       .curve_rate = 2, .decay = 4, .curve_decay = 2, .damping = 0.1},
      {.name = "curves-coarse", .hidden = {32, 16}, .curves = 1, .bins = 64, .length = 0.15,
       .rate = 0.1, .decay = 8, .curve_decay = 6, .damping = 0.1},
      additive,
      on_logarithms(additive)};
  // clang-format on
}

std::vector<Recipe> longer_recipes() {
  // clang-format off
  return {
      {.name = "curves-fine", .hidden = {48, 48}, .curves = 3, .bins = 256, .roughness = 0.8,
       .length = 0.6, .rate = 0.05, .curve_rate = 3, .decay = 7, .curve_decay = 5, .damping = 0.1,
       .follows = "curves-short"},
      {.name = "curves-deep", .hidden = {64, 48, 48}, .activation = Activation::relu, .bins = 128,
       .rate = 0.02, .decay = 5, .curve_decay = 4, .follows = "curves-short"},
      {.name = "plain-deep", .hidden = {64, 64, 48}, .length = 0.9, .decay = 9, .follows = "plain"},
      {.name = "plain-wide", .hidden = {96, 64}, .length = 0.5, .decay = 6, .follows = "plain"}};
  // clang-format on
}

/// Nearly all of such a target is noise, which any long training would learn.
std::vector<Recipe> recipes_for_events() {
  // clang-format off
  return {
      {.name = "plain-short", .hidden = {64, 64}, .length = 0.35, .batch_rows = 128, .rate = 0.08, .decay = 16},
      {.name = "plain-damped", .hidden = {32, 32}, .length = 0.2, .rate = 0.04, .decay = 16, .damping = 1},
      {.name = "curves-coarse", .hidden = {32, 32}, .curves = 1, .bins = 16, .length = 0.2, .rate = 0.08, .decay = 30, .curve_decay = 15, .damping = 0.1},
      {.name = "plain-capped", .hidden = {32, 32}, .length = 0.2, .decay = 12, .damping = 1, .target = Recipe::Target::capped},
      {.name = "additive-capped", .curves = 1, .bins = 32, .length = 0.2, .decay = 2, .curve_decay = 6, .target = Recipe::Target::capped},
      {.name = "additive-coarse", .curves = 1, .bins = 16, .length = 0.2, .curve_rate = 1, .decay = 4, .curve_decay = 6},
      {.name = "additive-decayed", .curves = 1, .bins = 64, .length = 0.2, .curve_rate = 3, .decay = 8, .curve_decay = 16},
      {.name = "additive", .curves = 1, .bins = 128, .length = 0.3, .curve_rate = 3, .decay = 2, .curve_decay = 3}};
  // clang-format on
}

/// So many rows need little decay. The last is for a table with more noise than signal.
std::vector<Recipe> streamed_recipes() {
  // clang-format off
  return {
      {.name = "streamed-plain", .hidden = {64, 48, 48}, .length = 0.75, .rate = 0.005, .decay = 0.2},
      {.name = "streamed-curves", .hidden = {64, 48}, .curves = 1, .bins = 128, .length = 0.4,
       .rate = 0.007, .decay = 0.5, .curve_decay = 1},
      {.name = "streamed-short", .hidden = {64, 64}, .curves = 1, .bins = 128, .length = 0.08,
       .rate = 0.02, .decay = 3, .curve_decay = 3}};
  // clang-format on
}

/// A teacher's answers have no noise, so students need little decay.
Recipe student(const char* name, std::vector<size_t> hidden, size_t curves, size_t bins,
               double length) {
  return {.name = name,
          .hidden = std::move(hidden),
          .curves = curves,
          .bins = bins,
          .roughness = 0.5,
          .length = length,
          .batch_growth = 1,
          .most_batch_rows = 2048,
          .rate = 0.035,
          .curve_rate = 3,
          .decay = 0.3,
          .curve_decay = 0.3};
}

/// Many classes or targets need wider layers to tell them apart.
void widen(Settings& settings, size_t outputs) {
  constexpr double kUsualOutputs = 5;
  constexpr double kVector = 8;
  const double factor =
      std::clamp(std::pow(static_cast<double>(outputs) / kUsualOutputs, 0.25), 1.0, 1.5);
  std::vector<Recipe*> recipes{&settings.students.first, &settings.students.wide.value()};
  for (Recipe& recipe : settings.race.longer_recipes) recipes.push_back(&recipe);
  for (Recipe* recipe : recipes) {
    for (size_t& units : recipe->hidden) {
      units =
          static_cast<size_t>(kVector * std::round(factor * static_cast<double>(units) / kVector));
    }
  }
}

void quicken(Settings& settings) {
  settings.training.steps_per_root_row = 18;
  settings.screen.gain_shares = {0.9, 0};
  settings.screen.scout.most_trees = 40;
  settings.screen.scout.most_rows = 3000;
  RaceSettings& race = settings.race;
  race.held_out_rows = 800;
  race.trees.most_trees = 150;
  race.trees.rate = 0.25;
  race.trees.most_rows = 10'000;
  race.survivors = 1;
  race.further_share = 0.4;
  std::erase_if(race.longer_recipes, [](const Recipe& each) {
    return each.name != "curves-deep" && each.name != "plain-wide";
  });
  race.longer_recipes[0].length = 0.7;
  race.streamed_recipes[0].length = 0.55;
  race.streamed_recipes[1].length = 0.25;
  race.streamed_recipes.pop_back();
  settings.growth.rows = 4000;
  settings.growth.most_numbers = 20'000;
  settings.growth.most_units = 16;
  settings.growth.evaluations = 60;
  settings.growth.most_smooth_numbers = 0;
  StudentSettings& students = settings.students;
  students.synthetic_per_row = 6;
  students.most_synthetic = 30'000;
  students.judging_rows = 2000;
  students.first.length = 0.8;
  students.sizes_in_round = 2;
  students.wide.reset();
  students.pruning.value().length = 0.35;
  students.curve_reach = 1;
}

void deepen(Settings& settings) {
  // Small batches learn more from each row, and larger ones only save time.
  settings.training.rows_for_usual_batch = 16'000;
  RaceSettings& race = settings.race;
  race.held_out_rows = 15'000;
  race.near_leader = 1.2;
  race.lead_over_coarse = 1;
  race.survivors = 4;
  race.elimination_errors = 3;
  race.blend_picks = 12;
  race.enough_folds = SIZE_MAX;
  for (Recipe& recipe : race.longer_recipes) {
    for (size_t& units : recipe.hidden) units = units * 4 / 3;
    recipe.length *= 1.2;
  }
  for (Recipe& recipe : race.streamed_recipes) recipe.length *= 2.5;
  StudentSettings& students = settings.students;
  students.synthetic_per_row = 40;
  students.most_synthetic = 300'000;
  for (Recipe* recipe : {&students.first, &students.wide.value()}) {
    for (size_t& units : recipe->hidden) units = units * 4 / 3;
  }
  students.first.length = 1.5;
  students.first.bins = 256;
  students.wide.value().length = 2.5;
  students.pruning.value().length = 0.8;
  settings.choice.negligible_per_root_row /= 4;
  settings.choice.most_negligible /= 4;
  settings.choice.most_per_doubling /= 8;
}

}  // namespace

Settings settings_for(Effort effort, size_t outputs) {
  Settings settings{.race = {.recipes = first_recipes(),
                             .longer_recipes = longer_recipes(),
                             .recipes_for_events = recipes_for_events(),
                             .streamed_recipes = streamed_recipes()}};
  settings.screen.probe = {.name = "probe",
                           .hidden = {32, 16},
                           .curves = 1,
                           .bins = 64,
                           .length = 0.15,
                           .rate = 0.06,
                           .curve_rate = 2,
                           .decay = 6,
                           .curve_decay = 3,
                           .damping = 0.1};
  Recipe& decayed = settings.screen.decayed_probe = settings.screen.probe;
  decayed.rate = 0.1;
  decayed.decay = 24;
  decayed.curve_decay = 12;
  settings.screen.deep_probe = {
      .name = "deep-probe", .hidden = {48, 32, 16}, .length = 0.6, .rate = 0.05, .decay = 8};
  settings.race.shuffled_recipe = {.name = "shuffled",
                                   .hidden = {64, 64},
                                   .bins = 128,
                                   .length = 0.7,
                                   .decay = 4,
                                   .curve_decay = 2};
  StudentSettings& students = settings.students;
  students.first = student("student", {48, 48}, 2, 128, 0.6);
  students.narrow = student("narrow-student", {32, 24}, 1, 128, 1.5);
  students.wide = student("wide-student", {112, 80}, 2, 256, 1.2);
  // It trains alone, and one thread steps each of its wide layers.
  students.wide->batch_growth = 1.5;
  students.fine_tuning = {.name = "fine-tuning", .length = 0.3, .rate = 0.002};
  students.pruning = {.name = "pruning",
                      .length = 0.52,
                      .batch_rows = 512,
                      .batch_growth = 0.7,
                      .most_batch_rows = 2048,
                      .rate = 0.025,
                      .curve_rate = 3,
                      .decay = 0.1,
                      .curve_decay = 0.1};
  effort == Effort::quick ? quicken(settings) : widen(settings, outputs);
  if (effort == Effort::thorough) deepen(settings);
  return settings;
}

}  // namespace growmlp::automatic
