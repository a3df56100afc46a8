#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include "growmlp/error.hpp"
#include "support/amounts.hpp"
#include "support/properties.hpp"
#include "table/dates.hpp"
#include "table/reading/formats.hpp"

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
  for (const char* text : {"2023-02-29", "1.2.10", "2019-20", "25:00", "3:1", "13:00 pm", "may",
                           "1/2", "2024-01-01 x", "10.0.0.1"})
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
    RC_ASSERT(reading::is_packed(file) && reading::unpacked({file}, "").view == contents);
    file.resize(any_count(used / 2, used - 1));
    RC_ASSERT_THROWS_AS(reading::unpacked({file}, ""), InputError);
  });
}

}  // namespace
}  // namespace growmlp::test
