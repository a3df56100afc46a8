#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include "growmlp/error.hpp"
#include "support/amounts.hpp"
#include "support/properties.hpp"
#include "table/dates.hpp"
#include "table/reading/formats.hpp"
#include "table/reading/sheet.hpp"

namespace growmlp::test {
namespace {

std::string any_of(std::initializer_list<const char*> texts) {
  return texts.begin()[any_count(0, texts.size() - 1)];
}

TEST(Property, AnAmountReadsBackHoweverItIsDisplayed) {
  holds([](bool negative, bool comma) {
    const size_t cents = any_count(0, 999'999'999) / any_count(1, 5000);
    std::string text = std::to_string(cents / 100);
    const std::string gap = any_of({"", " ", "\u00A0", "\u202F", "'", comma ? "." : ","});
    for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, gap);
    text += fmt::format("{}{:02}", comma ? ',' : '.', cents % 100);
    const auto add_unit = [&] {
      text =
          fmt::format(fmt::runtime(any_of({"{}", "${}", "{} €", "{}%", "CHF {}", "R$ {}"})), text);
    };
    const bool unit_inside = any_count(0, 1) == 1;
    if (unit_inside) add_unit();
    if (negative) text = fmt::format(fmt::runtime(any_of({"-{}", "({})", "−{}", "{}-"})), text);
    if (!unit_inside) add_unit();
    const Amount amount = parse_amount(text, {comma ? ',' : '.', true}).value_or(Amount{NAN});
    RC_ASSERT(amount.value == (negative ? -1 : 1) * static_cast<double>(cents) / 100);
  });
}

TEST(Amounts, FullWidthDigitsAreDigits) {
  EXPECT_EQ(parse_amount("－３５．５", {}).value_or(Amount{}).value, -35.5);
}

TEST(Amounts, WhatOnlyLooksLikeOneIsNot) {
  for (const char* text : {"1 23", "12 345 6", "0 123", "1234 567", "$", "$5€", "(-5)", "--5", "5-",
                           "$inf", "1 234,5", "5 kg", "(a)"})
    EXPECT_FALSE(parse_amount(text, {'.', true})) << text;
}

TEST(Property, AMomentReadsBackAsTheCLibraryWroteIt) {
  holds([] {
    const auto seconds = static_cast<std::time_t>(any_count(0, 3'000'000'000));
    std::tm parts{};
    gmtime_r(&seconds, &parts);
    const std::string date = any_of({"%F", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y",
                                     "%e %B %Y", "%d-%b-%y", "%a, %b %d, %Y"});
    const std::string form = date + any_of({" %T", "T%T.25Z", " %I:%M:%S %p", ", %T +00:00"});
    std::array<char, 80> text{};
    RC_ASSERT(std::strftime(text.data(), text.size(), form.c_str(), &parts) > 0U);
    const Moment moment = parse_moment(text.data(), date.starts_with("%m") ? DateOrder::month_first
                                                                           : DateOrder::day_first)
                              .value_or(Moment{});
    RC_ASSERT(std::abs(moment.days() * 86400 - static_cast<double>(seconds)) < 0.01);
    RC_ASSERT(moment.field(DateField::Part::day_of_year) == parts.tm_yday + 1);
    RC_ASSERT(moment.field(DateField::Part::weekday) == (parts.tm_wday + 6) % 7 + 1);
  });
}

TEST(Dates, WhatOnlyLooksLikeOneIsNot) {
  for (const char* text : {"2023-02-29", "1.2.10", "2019-20", "25:00", "20170408", "12345678_1811",
                           "13:00 pm", "may", "1/2", "2024-01-01 x", "10.0.0.1"})
    EXPECT_FALSE(parse_moment(text, DateOrder::day_first)) << text;
}

TEST(Property, AnArffFileReadsBackTheSame) {
  holds([](bool sparse) {
    std::string file =
        "% notes\n@relation r\n@attribute 'a b' numeric\n@attribute w string\n@data\n";
    std::vector<std::pair<size_t, std::string>> rows(any_count(1, 20));
    for (auto& [number, word] : rows) {
      number = any_count(0, 3);
      word =
          "w" + *rc::gen::container<std::string>(rc::gen::elementOf(std::string("a ,'\"\\%{}?\n")));
      std::string escaped;
      for (const char letter : word) {
        escaped += letter == '\n'                     ? "\\n"
                   : letter == '\'' || letter == '\\' ? std::string{'\\', letter}
                                                      : std::string{letter};
      }
      file += !sparse      ? fmt::format("{} , '{}' % note\n", number, escaped)
              : number > 0 ? fmt::format("{{0 {}, 1 '{}'}}\n", number, escaped)
                           : fmt::format("{{1 '{}'}}\n", escaped);
    }
    const Table table = reading::read_bytes({file}, "", {}, {});
    RC_ASSERT(table.rows() == rows.size() && table.name(0) == "a b");
    for (size_t row = 0; row < rows.size(); ++row) {
      RC_ASSERT(table.text(0, row) == std::to_string(rows[row].first) &&
                table.text(1, row) == rows[row].second);
    }
  });
}

TEST(Property, AFannFileReadsBackTheSame) {
  holds([] {
    const size_t rows = any_count(1, 6);
    const size_t inputs = any_count(1, 4);
    const size_t width = inputs + any_count(1, 4);
    std::string file = fmt::format("{} {} {}\n", rows, inputs, width - inputs);
    for (size_t i = 0; i < rows * width; ++i) {
      file +=
          fmt::format("{}{}", i, (i + 1) % width == 0 || (i + 1) % width == inputs ? " \n" : " ");
    }
    const Table table = reading::read_bytes({file}, "", {}, {});
    RC_ASSERT(table.rows() == rows && table.columns() == width);
    for (size_t i = 0; i < rows * width; ++i)
      RC_ASSERT(table.text(i % width, i / width) == std::to_string(i));
  });
}

TEST(Property, ALoggersStampReadsBack) {
  holds([] {
    const auto seconds = static_cast<std::time_t>(any_count(0, 3'000'000'000));
    std::tm parts{};
    gmtime_r(&seconds, &parts);
    const std::string form = any_of({"%Y%m%d_%H%M%S", "%Y%m%dT%H%M%SZ", "%Y%m%d-%H%M%S",
                                     "%F_%H-%M-%S", "%Y/%-m/%-d %-H:%-M:%-S"});
    std::array<char, 80> text{};
    RC_ASSERT(std::strftime(text.data(), text.size(), form.c_str(), &parts) > 0U);
    const Moment moment = parse_moment(text.data(), DateOrder::day_first).value_or(Moment{});
    RC_ASSERT(std::abs(moment.days() * 86400 - static_cast<double>(seconds)) < 0.01);
  });
}

TEST(Property, ADurationReadsBack) {
  holds([](bool has_hours) {
    const size_t seconds = any_count(0, 500'000);
    const std::string lead = has_hours ? fmt::format("{}:{:02}", seconds / 3600, seconds / 60 % 60)
                                       : std::to_string(seconds / 60);
    RC_ASSERT(parse_duration(fmt::format("{}:{:02}.25", lead, seconds % 60)).value_or(-1) ==
              static_cast<double>(seconds) + 0.25);
  });
}

TEST(Property, NumbersReadBackThroughTheirAffixes) {
  holds([](bool stamped, bool comma) {
    const std::string label = any_of({"", "ax:", "Temp 2: ", "rpm = ", "v->"});
    const std::string unit = any_of({"", " kW", "°C", "\u00A0m/s^2", " fl oz", "V", " m3/h"});
    std::vector<double> values(any_count(3, 30));
    std::string file = "x;y\n";
    for (size_t row = 0; row < values.size(); ++row) {
      values[row] = static_cast<double>(any_count(0, 5000)) - 999.75;
      std::string number = fmt::format("{}", values[row]);
      if (comma) std::ranges::replace(number, '.', ',');
      file += fmt::format("{}{}{}{};{}\n", stamped ? fmt::format("14:20:{:02}.112 -> ", row) : "",
                          label, number, unit, row);
    }
    const Table table = reading::read_bytes({file}, "", {}, {});
    RC_ASSERT(table.rows() == values.size() && table.name(0) == "x");
    for (size_t row = 0; row < values.size(); ++row) RC_ASSERT(table.number(0, row) == values[row]);
  });
}

TEST(Property, JsonRecordsAndLibsvmReadBackTheSame) {
  holds([](bool in_array) {
    const size_t rows = any_count(2, 12);
    std::vector<std::array<size_t, 3>> values(rows);
    std::string json = in_array ? "[" : "";
    std::string svm;
    for (size_t row = 0; row < rows; ++row) {
      json += row > 0 && in_array ? ",{" : "{";
      svm += std::to_string(row);
      for (size_t c = 0; c < 3; ++c) {
        values[row][c] = any_count(row + 1 == rows ? 1 : 0, 3);
        if (values[row][c] == 0) continue;
        json += fmt::format("\"x{}\":{}{},", c + 1, any_of({"", " ", "\n"}), values[row][c]);
        svm += fmt::format(" {}:{}", c + 1, values[row][c]);
      }
      json += fmt::format("\"target\":{}}}{}", row, any_of({"", "\n", "\r\n"}));
      svm += any_of({"\n", " \r\n", " # note\n"});
    }
    if (in_array) json += "]";
    for (const std::string* file : {&json, &svm}) {
      const Table table = reading::read_bytes({*file}, "", {}, {});
      RC_ASSERT(table.rows() == rows && table.name(3) == "target");
      for (size_t i = 0; i < 3 * rows; ++i) {
        const size_t value = values[i / 3][i % 3];
        RC_ASSERT(table.text(table.find(fmt::format("x{}", i % 3 + 1)), i / 3) ==
                  (value == 0 && file == &json ? "" : std::to_string(value)));
      }
    }
  });
}

TEST(Property, ASheetReadsBackWhereverItsCellsLie) {
  holds([] {
    const size_t top = any_count(1, 5);
    const auto left = static_cast<char>('A' + any_count(0, 20));
    std::vector<double> values(any_count(2, 12));
    std::string xml = fmt::format(
        R"(<s><row r="{}"><c r="{}1" t="s"><v>0</v></c><c t="inlineStr"><is><r><t>b</t></r><rPh><t>?</t></rPh></is></c></row>)",
        top, left);
    for (double& value : values) {
      value = static_cast<double>(any_count(0, 99'999)) / 1000;
      xml += fmt::format(R"(<x:row><c r="{}9" t="str"><v>2,5</v></c><c><v>{:.17g}</v></c></x:row>)",
                         left, value);
    }
    const std::string source;
    const reading::SheetContext context{{"a, \"1\""}};
    reading::SheetText sheet(context, source, SIZE_MAX);
    sheet.parser().feed(xml + "</s>");
    const reading::Bytes csv = sheet.finish();
    const Table table = reading::read_csv(csv, csv.view, source, {.separator = ','}, {});
    RC_ASSERT(table.columns() == 2U && table.name(0) == "a, \"1\"" && table.name(1) == "b");
    for (size_t row = 0; row < values.size(); ++row)
      RC_ASSERT(table.number(0, row) == 2.5 && table.number(1, row) == values[row]);
  });
}

TEST(Property, CommentsAnywhereChangeNothing) {
  holds([] {
    const size_t rows = any_count(2, 12);
    const std::string separator = any_of({",", ";", "\t", " "});
    std::string file;
    for (size_t line = 0; line <= rows; ++line) {
      for (size_t count = any_count(0, 2); count > 0; --count) {
        file += any_of({"#", "% ", "// "}) +
                *rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab1 ,;\"#"))) +
                "x\n";
      }
      file +=
          line == 0 ? fmt::format("p{}q\n", separator) : fmt::format("{}.5{}7\n", line, separator);
    }
    const Table table = reading::read_bytes({file}, "", {}, {});
    RC_ASSERT(table.rows() == rows && table.columns() == 2U && table.name(0) == "p");
  });
}

TEST(Property, APackedFileGivesItsBytesAndACutOneIsRefused) {
  holds([](const std::string& noise) {
    const std::string contents = "a,b\n" + noise;
    const std::array filters{archive_write_add_filter_gzip, archive_write_add_filter_bzip2,
                             archive_write_add_filter_zstd};
    const std::unique_ptr<archive, decltype(&archive_write_free)> writer(archive_write_new(),
                                                                         archive_write_free);
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    std::string file(4096, 0);
    size_t used = 0;
    filters.at(any_count(0, filters.size() - 1))(writer.get());
    archive_write_set_format_raw(writer.get());
    archive_write_open_memory(writer.get(), file.data(), file.size(), &used);
    archive_entry_set_filetype(entry.get(), AE_IFREG);
    archive_write_header(writer.get(), entry.get());
    archive_write_data(writer.get(), contents.data(), contents.size());
    archive_write_close(writer.get());
    file.resize(used);
    size_t room = SIZE_MAX;
    RC_ASSERT(reading::is_packed(file) && reading::unpacked({file}, "", room).view == contents);
    file.resize(any_count(used / 2, used - 1));
    RC_ASSERT_THROWS_AS(reading::unpacked({file}, "", room), InputError);
  });
}

}  // namespace
}  // namespace growmlp::test
