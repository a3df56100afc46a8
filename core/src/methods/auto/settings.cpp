#include "methods/auto/settings.hpp"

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
      {.name = "curves-fine", .hidden = {32, 32}, .bins = 256, .roughness = 0.6, .length = 0.5,
       .rate = 0.06, .curve_rate = 3, .decay = 5, .curve_decay = 3.5, .damping = 0.1,
       .follows = "curves-short"},
      {.name = "curves-deep", .hidden = {48, 32, 32}, .activation = Activation::relu, .bins = 128,
       .length = 0.9, .rate = 0.025, .decay = 5, .curve_decay = 4, .follows = "curves-short"},
      {.name = "plain-deep", .hidden = {64, 48, 32}, .length = 0.8, .decay = 8, .follows = "plain"},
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
          .rate = 0.02,
          .curve_rate = 3,
          .decay = 0.3,
          .curve_decay = 0.3};
}

void quicken(Settings& settings) {
  settings.training.steps_per_root_row = 18;
  settings.race.held_out_rows = 1500;
  settings.race.trees.most_trees = 150;
  settings.screen.gain_shares = {0.95, 0};
  settings.race.survivors = 1;
  settings.race.longer_recipes.clear();
  settings.race.streamed_recipes[0].length = 0.55;
  settings.race.streamed_recipes[1].length = 0.25;
  settings.race.streamed_recipes.pop_back();
  settings.growth.rows = 4000;
  settings.growth.most_numbers = 50'000;
  settings.growth.most_smooth_numbers = 0;
  StudentSettings& students = settings.students;
  students.synthetic_per_row = 10;
  students.most_synthetic = 50'000;
  students.wide.reset();
  students.pruning.value().length = 0.35;
  students.pruning.value().batch_rows = 256;
  students.curve_reach = 1;
}

void deepen(Settings& settings) {
  settings.race.held_out_rows = 15'000;
  settings.race.survivors = 4;
  settings.race.elimination_errors = 3;
  settings.race.blend_picks = 12;
  for (Recipe& recipe : settings.race.streamed_recipes) recipe.length *= 2.5;
  StudentSettings& students = settings.students;
  students.synthetic_per_row = 40;
  students.most_synthetic = 300'000;
  students.first.length = 3;
  students.first.bins = 512;
  students.wide.value().length = 3;
  settings.choice.negligible_per_root_row /= 4;
  settings.choice.most_negligible /= 4;
  settings.choice.most_per_doubling /= 8;
}

}  // namespace

Settings settings_for(Effort effort) {
  Settings settings{
      .race = {.recipes = first_recipes(), .longer_recipes = longer_recipes(), .recipes_for_events = recipes_for_events(), .streamed_recipes = streamed_recipes()}};
  settings.screen.probe = {.name = "probe",
                           .hidden = {32, 32},
                           .curves = 1,
                           .bins = 128,
                           .length = 0.2,
                           .curve_rate = 2,
                           .decay = 6,
                           .curve_decay = 3,
                           .damping = 0.1};
  Recipe& decayed = settings.screen.decayed_probe = settings.screen.probe;
  decayed.rate = 0.1;
  decayed.decay = 24;
  decayed.curve_decay = 12;
  settings.screen.deep_probe = {.name = "deep-probe", .hidden = {64, 64, 32}, .decay = 10};
  settings.race.shuffled_recipe = {.name = "shuffled",
                                   .hidden = {64, 64},
                                   .bins = 128,
                                   .length = 0.7,
                                   .decay = 4,
                                   .curve_decay = 2};
  StudentSettings& students = settings.students;
  students.first = student("student", {48, 32}, 2, 128, 1.0);
  students.narrow = student("narrow-student", {32, 24}, 1, 128, 1.5);
  students.wide = student("wide-student", {96, 64}, 2, 256, 1.5);
  students.fine_tuning = {.name = "fine-tuning", .length = 0.3, .rate = 0.002};
  students.pruning = {.name = "pruning",
                      .length = 0.55,
                      .batch_rows = 512,
                      .rate = 0.025,
                      .curve_rate = 3,
                      .decay = 0.1,
                      .curve_decay = 0.1};
  if (effort == Effort::quick) quicken(settings);
  if (effort == Effort::thorough) deepen(settings);
  return settings;
}

}  // namespace growmlp::automatic
