// A libFuzzer target for each reader, chosen by GROWMLP_READER. Only an InputError may escape one.
#include "methods/auto/training/checkpoint.hpp"
#include "model/model_text.hpp"
#include "table/dates.hpp"
#include "table/notation.hpp"
#include "table/reading/arff_dates.hpp"
#include "table/reading/formats.hpp"
#include "table/reading/sheet.hpp"

namespace growmlp::fuzz {

void use(const Table& table) {
  if (table.rows() * table.columns() > 20'000) return;
  const auto warn = [](const std::string& /*message*/) {};
  const Schema schema = infer_schema(table, {}, warn);
  const Network blank(Architecture(schema.inputs.size(), {{schema.outputs(), Activation::linear}}));
  score({schema, blank}, table, {Device::cpu, 1}, warn);
}

/// CSV, JSON, ARFF, LIBSVM or FANN.
void table(std::string_view bytes) {
  if (!reading::is_packed(bytes))
    use(reading::read_bytes({bytes}, "fuzz", {}, [](const std::string& /*message*/) {}));
}

void packed(std::string_view bytes) {
  if (reading::is_packed(bytes)) reading::read_bytes({bytes}, "fuzz", {}, {});
}

/// A zip's checksums would stop most changes before they reached a sheet.
void sheet(std::string_view bytes) {
  using Style = reading::CellStyle;
  const std::string source = "fuzz";
  const reading::SheetContext context{{"a", "b \"c\"", ""},
                                      {Style::number, Style::date, Style::percent, Style::hours,
                                       Style::minutes, reading::style_of(bytes.substr(0, 20))}};
  reading::SheetText text(context, source, 100'000);
  if (!bytes.empty()) text.parser().feed(bytes);
  text.parser().feed({});
  const reading::Bytes csv = text.finish();
  use(reading::read_csv(csv, csv.view, source, {.separator = ','}, {}));
}

/// And any other kind of cell.
void date(std::string_view bytes) {
  const auto moment = parse_moment(bytes, DateOrder::month_first);
  if (moment && moment->field(DateField::Part::day_of_year) > 366) std::abort();
  loose_kind(bytes);
  parse_duration(bytes);
  split_affixes(without_stamp(bytes));
  const size_t half = bytes.size() / 2;
  if (const auto pattern = reading::DatePattern::of(bytes.substr(0, half)))
    pattern->standard_form(std::string(bytes.substr(half)));
}

void npy(std::string_view bytes) { use(reading::read_npy({bytes}, "fuzz")); }

void model(std::string_view bytes) {
  const Model loaded = model_from_text(bytes, "fuzz");
  Table table;
  for (const std::string& name : loaded.schema.input_columns())
    table.add_text_column(name, {"1", "", "-2.5"});
  predict(loaded, table, {Device::cpu, 1}, [](const std::string& /*message*/) {});
  if (!loaded.axes.empty()) discriminant_coordinates(loaded, table, {Device::cpu, 1});
  predict(smaller_model(loaded, 5), table, {Device::cpu, 1});
}

void checkpoint(std::string_view bytes) { automatic::Checkpoint::read(bytes, "fuzz"); }

}  // namespace growmlp::fuzz

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  try {
    growmlp::fuzz::GROWMLP_READER({data, size});
  } catch (const growmlp::InputError&) {
    return 0;  // A refusal is a right answer.
  }
  return 0;
}
