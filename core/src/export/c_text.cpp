#include "export/c_text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "export/probes.hpp"
#include "export/spellings.hpp"

namespace growmlp::exporting {
namespace {

/// A C string literal, the only form in which a user's text enters the header. The escapes leave no
/// trigraph, no comment, and neither $ nor @.
std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const bool plain = letter >= ' ' && letter <= '~' &&
                       std::string_view("\"\\?*$@").find(letter) == std::string_view::npos;
    literal += plain ? std::string(1, letter)
                     : fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
  }
  return literal + '"';
}

constexpr std::string_view kOpening = R"(#ifndef $_INCLUDED
#define $_INCLUDED

#include <math.h>
#include <stdint.h>

/* An AVR would copy constants into its small RAM, and has its own instructions to read flash. */
#ifdef __AVR__
#include <avr/pgmspace.h>
#define $_FLASH PROGMEM
#define $_AT(type, place) \
  (sizeof(type) == 1 ? (type)pgm_read_byte(place) : sizeof(type) == 2 ? (type)pgm_read_word(place) \
                                                                      : (type)pgm_read_dword(place))
#define $_REAL_AT(place) pgm_read_float(place)
#else
#define $_FLASH
#define $_AT(type, place) ((type)*(place))
#define $_REAL_AT(place) (*(place))
#endif
/* A short loop in a function of its own keeps its values in registers. */
#ifdef __GNUC__
#define $_ALONE static __attribute__((noinline, unused))
#else
#define $_ALONE static
#endif

)";

constexpr std::string_view kSameText = R"(static inline int $_same(const char *a, const char *b) {
  while (*a && *a == *b) ++a, ++b;
  return *a == *b;
}

/* The value to pass for a cell of a text column: its level's code, -1 if new, or NAN if missing. */
static inline $_real $_level(int column, const char *text) {
  for (int code = 0; $_level_name(column, code); ++code) {
    if ($_same($_level_name(column, code), text)) return ($_real)code;
  }
)";

constexpr std::string_view kFromInt = R"(  const int shift = $_AT(int8_t, shifts + column);
  uint32_t size = value < 0 ? 0 - (uint32_t)value : (uint32_t)value;
  if (shift < 0) size = shift < -31 ? 0 : size >> -shift;
  else if (size) size = shift > 30 || size >> (31 - shift) ? INT32_MAX : size << shift;
  return value < 0 ? -(int32_t)size : (int32_t)size;
}
)";

}  // namespace

CText::CText(bool float32, std::string_view summary) : float32_(float32) {
  line("/* A neural network from growmlp. It is C99 and C++, and needs no heap.\n   {} */",
       summary);
  add(kOpening);
  line("typedef {} $_real;", float32_ ? "float" : "double");
  if (!float32_) {
    line("/* If this fails, a double has 32 bits here. Export with --precision f32 or i16. */");
    line("typedef char $_needs_a_64_bit_double[sizeof(double) >= 8 ? 1 : -1];");
  }
}

void CText::add_names(const std::vector<std::string>& inputs,
                      const std::vector<std::string>& outputs) {
  line("enum {{ $_INPUTS = {}, $_OUTPUTS = {} }};", inputs.size(), outputs.size());
  line("\n/* Names in UTF-8, or null past the last. */");
  line("static inline const char *$_input_name(int index) {{");
  add_lookup(inputs);
  line("}}\nstatic inline const char *$_output_name(int index) {{");
  add_lookup(outputs);
  line("}}");
}

void CText::add_shifts(std::span<const int> inputs, std::span<const int> outputs) {
  line("\n/* A fixed value is the real one times 2 to this power. A level's code is as it is. */");
  line("enum {{");
  for (size_t c = 0; c < inputs.size(); ++c) line("  $_INPUT_SHIFT_{} = {},", c, inputs[c]);
  for (size_t c = 0; c < outputs.size(); ++c)
    line("  $_OUTPUT_SHIFT_{} = {}{}", c, outputs[c], c + 1 < outputs.size() ? "," : "");
  line(
      "}};\n\n/* A whole number as a fixed input. It saturates, where a shift would wrap round. "
      "*/");
  line("$_ALONE int32_t $_input_from_int(int column, int32_t value) {{");
  add_integers("int8_t", "shifts", inputs);
  add(kFromInt);
}

CText::CText(const Program& program, std::string_view summary) : CText(program.float32, summary) {
  missing_marks_ = program.schema.missing_marks;
  const std::vector<const EncodeStep*> columns = program.columns();
  add_names(program.schema.input_columns(), program.output_names());
  for (const EncodeStep* column : columns) {
    const DateField* field = program.elapsed_field(*column);
    if (field == nullptr) continue;
    line(
        "/* Input {0} is Unix time / 86400, less this. Subtract before rounding to a float. */\n"
        "#define $_ORIGIN_{0} ({1:.0f}L)",
        column->position, field->origin);
  }
  if (std::ranges::any_of(columns, &EncodeStep::is_category)) add_levels(columns);
  add_missing_numbers(program);
  add_range_check(columns);
}

void CText::add_missing_numbers(const Program& program) {
  std::vector<std::string> tests;
  for (const double mark : program.missing_numbers()) tests.push_back("x == " + number(mark));
  for (const EncodeStep* column : program.columns()) {
    for (const double mark : program.marks_of(*column))
      tests.push_back(fmt::format("(i == {} && x == {})", column->position, number(mark)));
  }
  if (tests.empty()) return;
  // A level's code is no mark.
  std::string is_number = "1";
  for (const EncodeStep* column : program.columns())
    is_number += column->is_category() ? fmt::format(" && i != {}", column->position) : "";
  line("\nstatic inline $_real $_unmarked($_real x, int i) {{");
  line("  (void)i;\n  return ({}) && {} ? ($_real)NAN : x;\n}}", fmt::join(tests, " || "),
       is_number);
  input_ = "$_unmarked(inputs[i], i)";
}

void CText::add_range_check(const std::vector<const EncodeStep*>& columns) {
  const double largest =
      float32_ ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  std::vector<double> ends;
  for (const EncodeStep* column : columns) {
    const Bounds own = ordinary_cells(*column);
    for (const double end : {own.low, own.high}) ends.push_back(std::clamp(end, -largest, largest));
  }
  line(
      "\n/* 1 if an input is a new level, or beyond its training range by a twentieth of that. */");
  line("static inline int $_outside(const $_real *inputs) {{");
  add_reals("ends", ends);
  line("    for (int i = 0; i < $_INPUTS; ++i) {{");
  line("      const $_real x = {};", input_);
  line("      if (x < $_REAL_AT(ends + 2 * i) || x > $_REAL_AT(ends + 2 * i + 1)) return 1;");
  line("    }}\n    return 0;\n}}");
}

void CText::add_levels(const std::vector<const EncodeStep*>& columns) {
  line("static inline const char *$_level_name(int column, int index) {{");
  // Most columns have the same other spellings: the marks of a missing value.
  std::map<decltype(other_spellings(*columns[0], {})), std::vector<std::string>> conditions;
  for (const EncodeStep* column : columns) {
    if (!column->is_category()) continue;
    line("  if (column == {}) {{", column->position);
    add_lookup({column->levels().begin(), column->levels().end()});
    line("  }}");
    conditions[other_spellings(*column, missing_marks_)].push_back(
        fmt::format("column == {}", column->position));
  }
  line("  return 0;\n}}");
  add(kSameText);
  for (const auto& [spellings, columns_of] : conditions) {
    std::vector<std::string> texts;
    std::vector<double> codes;
    for (const auto& [text, level] : spellings) {
      texts.push_back(c_string(text));
      codes.push_back(level ? static_cast<double>(*level) : NAN);
    }
    line("  if ({}) {{", fmt::join(columns_of, " || "));
    add_list("char *const spellings[]", texts);
    add_reals("codes", codes);
    line("    for (int i = 0; i < {}; ++i) {{", texts.size());
    line("      if ($_same(spellings[i], text)) return $_REAL_AT(codes + i);\n    }}\n  }}");
  }
  line("  return -1;\n}}");
}

std::string CText::number(double value) const {
  if (std::isnan(value)) return "($_real)NAN";
  std::string text =
      float32_ ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return text + (float32_ ? "f" : "");
}

std::string CText::integer(std::int64_t value) {
  return value == INT32_MIN ? "INT32_MIN" : std::to_string(value) + (value > INT32_MAX ? "u" : "");
}

void CText::add_list(std::string_view declaration, const std::vector<std::string>& items) {
  constexpr size_t kLineLength = 90;
  text_ += fmt::format("    static const {} = {{", declaration);
  size_t length = kLineLength;
  for (const std::string& item : items) {
    const bool wraps = (length += item.size() + 2) > kLineLength;
    if (wraps) length = item.size() + 2;
    text_ += (wraps ? "\n      " : " ") + item + ',';
  }
  // C has no empty arrays.
  line("{}}};", items.empty() ? "0" : "");
}

void CText::add_array(std::string_view type, std::string_view name,
                      const std::vector<std::string>& items) {
  add_list(fmt::format("{} {}[] $_FLASH", type, name), items);
}

void CText::add_reals(std::string_view name, std::span<const double> values) {
  std::vector<std::string> items(values.size());
  std::ranges::transform(values, items.begin(), [&](double value) { return number(value); });
  add_array("$_real", name, items);
}

void CText::add_lookup(std::vector<std::string> names) {
  for (std::string& name : names) name = c_string(name);
  add_list("char *const names[]", names);
  line("    return index >= 0 && index < {} ? names[index] : 0;", names.size());
}

std::string CText::finished(const std::string& prefix) const {
  std::string header;
  for (const char letter : text_) {
    if (letter == '$') {
      header += prefix;
    } else if (letter != '@') {
      header += letter;
    } else if (float32_) {
      header += 'f';
    }
  }
  return header + "\n#endif\n";
}

}  // namespace growmlp::exporting
