#include <fmt/format.h>

#include "methods/auto/pipeline.hpp"
#include "tables.hpp"

namespace growmlp::bench {
namespace {

using automatic::Recipe;
using automatic::Settings;

struct Switch {
  std::string name;
  std::function<void(Settings&)> turn_off;
};

Switch of_every_recipe(const char* name, void (*change)(Recipe&)) {
  return {
      name, [change](Settings& settings) {
        std::ranges::for_each(settings.race.recipes, change);
        auto& students = settings.students;
        for (Recipe* recipe : {&students.first, &students.wide.value(), &students.pruning.value()})
          change(*recipe);
      }};
}

std::vector<Switch> switches() {
  std::vector<Switch> all{
      {"longer-recipes", [](Settings& s) { s.race.longer_recipes.clear(); }},
      {"screen", [](Settings& s) { s.screen.gain_shares.clear(); }},
      {"trees", [](Settings& s) { s.race.trees.most_trees = 0; }},
      {"growth", [](Settings& s) { s.growth.grows_layers = false; }},
      {"smooth-stack", [](Settings& s) { s.growth.most_smooth_numbers = 0; }},
      of_every_recipe("curves", [](Recipe& r) { r.bins = 0; }),
      of_every_recipe("scales", [](Recipe& r) { r.scale_rate = 0; }),
      of_every_recipe("preconditioner", [](Recipe& r) { r.preconditioned = false; }),
      {"blend", [](Settings& s) { s.race.blend_picks = 1; }},
      {"all-rows", [](Settings& s) { s.race.enough_folds = 0; }},
      {"synthetic-rows", [](Settings& s) { s.students.perturbation = {}; }},
      {"pruning", [](Settings& s) { s.students.pruning.reset(); }},
      {"wide-student", [](Settings& s) { s.students.wide.reset(); }},
  };
  for (const Recipe& recipe : automatic::settings_for(Effort::normal).race.recipes) {
    all.push_back({"recipe-" + recipe.name, [name = recipe.name](Settings& s) {
                     std::erase_if(s.race.recipes, [&](const Recipe& r) { return r.name == name; });
                   }});
  }
  return all;
}

/// The held-out loss, the parameters and the CPU seconds.
std::array<double, 3> fit_with(const DevelopmentTable& table, const Settings& settings) {
  const FitOptions options{.roles = table.roles, .hardware = {Device::cpu, 1}};
  const double start = cpu_seconds();
  const auto [schema, rows] = prepare({}, table.training, options);
  const TableRows encoded(schema, rows);
  const auto backend = open_backend(options.hardware);
  const Model model =
      automatic::run_pipeline({}, {rows, schema, encoded, *backend, options}, settings).model;
  const double seconds = cpu_seconds() - start;
  const Score result = score(model, table.held_out);
  return {schema.task == Task::classify ? result.log_loss : result.error * result.error,
          static_cast<double>(model.parameters()), seconds};
}

}  // namespace

void measure_parts(std::span<const DevelopmentTable> tables, std::string_view only) {
  const Settings whole = automatic::settings_for(Effort::normal);
  std::vector<std::array<double, 3>> usual;
  for (const DevelopmentTable& table : tables) usual.push_back(fit_with(table, whole));
  fmt::print("Ratios to the whole fit, as geometric means over {} tables\n\n", tables.size());
  fmt::print(
      "| Without | Loss | Parameters | Time | Best loss | Worst loss "
      "|\n|---|---|---|---|---|---|\n");
  for (const auto& [name, turn_off] : switches()) {
    if (!name.starts_with(only)) continue;
    Settings settings = whole;
    turn_off(settings);
    std::array means{1.0, 1.0, 1.0};
    std::vector<std::pair<double, std::string>> losses;
    for (size_t t = 0; t < tables.size(); ++t) {
      const std::array own = fit_with(tables[t], settings);
      for (size_t i = 0; i < own.size(); ++i)
        means[i] *= std::pow(own[i] / usual[t][i], 1 / static_cast<double>(tables.size()));
      losses.emplace_back(own[0] / usual[t][0], tables[t].name);
    }
    const auto [best, worst] = std::ranges::minmax(losses);
    fmt::print("| {} | {:.3f} | {:.2f} | {:.2f} | {:.2f} ({}) | {:.2f} ({}) |\n", name, means[0],
               means[1], means[2], best.first, best.second, worst.first, worst.second);
    static_cast<void>(std::fflush(stdout));
  }
}

}  // namespace growmlp::bench
