#include <fmt/format.h>
#include <rapidcheck.h>

#include <bit>
#include <charconv>
#include <numeric>

#include "growmlp/dataset.hpp"
#include "model/model_text.hpp"
#include "support/cases.hpp"
#include "support/properties.hpp"
#include "table/reading/formats.hpp"

namespace growmlp::test {
namespace {

double any_finite() {
  const auto bits = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>());
  return std::bit_cast<double>(*rc::gen::suchThat(
      bits, [](auto word) { return std::isfinite(std::bit_cast<double>(word)); }));
}

/// Three inputs, of which the first is times `scale` plus `shift`, and a target.
Table mixed_table(size_t rows, std::uint64_t seed, bool classes, double scale = 1,
                  double shift = 0) {
  Table table;
  std::vector<double> first = random_values(rows, seed);
  std::vector<double> target = random_values(rows, seed + 3);
  for (size_t row = 0; row < rows; ++row) {
    target[row] = classes ? static_cast<double>(row % 3) : target[row] + first[row];
    first[row] = (first[row] + shift) * scale;
  }
  table.add_column("a", first);
  table.add_column("b", random_values(rows, seed + 1));
  table.add_column("c", random_values(rows, seed + 2));
  table.add_column("y", target);
  return table;
}

TEST(Property, RowOrderLeavesTheCriterion) {
  holds([](std::uint64_t seed, bool classes) {
    const Table table = mixed_table(any_count(8, 300), seed, classes);
    std::vector<size_t> order(table.rows());
    std::iota(order.begin(), order.end(), 0);
    Random(seed).shuffle(std::span(order));
    RC_ASSERT(std::abs(table_criterion(table, {}).value -
                       table_criterion(table.select(order), {}).value) < 1e-13);
  });
}

TEST(Property, AnAffineChangeOfAColumnLeavesTheCriterion) {
  holds([](std::uint64_t seed, bool classes, bool flip) {
    const size_t rows = any_count(8, 300);
    const double scale = std::pow(10, static_cast<double>(any_count(0, 30)) - 15) * (flip ? -1 : 1);
    const Table changed =
        mixed_table(rows, seed, classes, scale, static_cast<double>(any_count(0, 10000)));
    RC_ASSERT(std::abs(table_criterion(mixed_table(rows, seed, classes), {}).value -
                       table_criterion(changed, {}).value) < 1e-9);
  });
}

TEST(Property, AddingAUnitNeverLowersTheCriterion) {
  holds([](std::uint64_t seed, bool classes, bool cascade) {
    const Task task = classes ? Task::classify : Task::regress;
    const MemoryRows rows = random_rows({any_count(20, 500), 3, 3, task}, seed);
    const Fold fold = centred_fold(rows, task);
    const auto backend = open_backend({});
    const auto engine = backend->load(rows, nullptr);
    const Network network = random_network(
        {3, {{any_count(0, 12), Activation::tanh, cascade}, {3, Activation::linear}}}, seed);
    const auto criterion = [&](const Network& own) {
      return evaluate(*engine, {{own, &fold, {1e-9}}}, {}).learners[0].losses.criterion;
    };
    const Network wider =
        with_unit(network, random_values(network.shape.hidden()[0].width, seed + 1));
    RC_ASSERT(criterion(wider) >= criterion(network) - 1e-9);
  });
}

std::string any_text() {
  const auto pieces = rc::gen::element<std::string>("a", "é", "語", ",", ";", "\t", "\"", " ", "\n",
                                                    "=", "7", "\\");
  const auto chosen = *rc::gen::resize(6, rc::gen::container<std::vector<std::string>>(pieces));
  return std::accumulate(chosen.begin(), chosen.end(), std::string("w"));
}

TEST(Property, SavingAndLoadingIsExact) {
  holds([] {
    Model model{{Task::classify, {}, {{"y"}}, {any_text(), any_text() + "!"}},
                Network(*rc::gen::elementOf(every_kind_of_network(1)))};
    model.schema.inputs = {{.name = "1" + any_text(),
                            .offset = any_finite(),
                            .spread = std::abs(any_finite()),
                            .asinh = AsinhTransform{any_finite(), 2},
                            .range = {{any_finite(), any_finite()}}},
                           {.name = "2",
                            .kind = Variable::Kind::level,
                            .level = any_text(),
                            .other_level = any_text()},
                           {.name = "2", .kind = Variable::Kind::missing}};
    for (size_t layer = 0; layer < model.network.shape.layers().size(); ++layer) {
      for (size_t unit = 0; unit < model.network.shape.layers()[layer].units; ++unit)
        std::ranges::generate(model.network.unit(layer, unit), any_finite);
    }
    const Model loaded = model_from_text(model_to_text(model), "");
    RC_ASSERT(loaded.schema == model.schema && loaded.network.shape == model.network.shape);
    RC_ASSERT(loaded.network.weights == model.network.weights);
  });
}

std::string in_quotes(const std::string& text) {
  std::string cell = "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

TEST(Property, AWrittenTableReadsBackTheSame) {
  holds([](bool windows) {
    const char separator = *rc::gen::element(',', ';', '\t', '|');
    const char* end = windows ? "\r\n" : "\n";
    std::string file = fmt::format("number{0}word{0}count{1}", separator, end);
    std::vector<std::pair<double, std::string>> rows(any_count(1, 30));
    for (auto& [number, word] : rows) {
      number = any_finite();
      word = any_text();
      file +=
          fmt::format("{1}{0}{2}{0}{3}{4}", separator, number, in_quotes(word), word.size(), end);
    }
    const Table table = reading::read_bytes({file}, "", {}, {});
    RC_ASSERT(table.rows() == rows.size() && table.columns() == 3U && table.name(1) == "word");
    for (size_t row = 0; row < rows.size(); ++row)
      RC_ASSERT(table.number(0, row) == rows[row].first && table.text(1, row) == rows[row].second);
  });
}

TEST(Property, ShortNumbersReadAsTheStandardLibraryHasThemAndKeepTheirSpelling) {
  holds([](bool negative) {
    std::vector<std::string> cells(30, negative ? "-" : "");
    for (std::string& cell : cells) {
      const std::string digits = *rc::gen::container<std::string>(
          any_count(1, 17), rc::gen::elementOf(std::string("000123456789")));
      const size_t point = any_count(1, digits.size());
      cell += digits.substr(0, point) + (point < digits.size() ? "." : "") + digits.substr(point);
    }
    Table table;
    table.add_text_column("x", cells);
    for (size_t row = 0; row < cells.size(); ++row) {
      double expected = NAN;
      std::from_chars(cells[row].data(), cells[row].data() + cells[row].size(), expected);
      RC_ASSERT(table.number(0, row) == expected && table.text(0, row) == cells[row]);
    }
  });
}

}  // namespace
}  // namespace growmlp::test
