#include "table/reading/records.hpp"

#include <gtest/gtest.h>

#include "growmlp/error.hpp"
#include "support/text.hpp"

namespace growmlp::test {
namespace {

/// Each record as its line and its cells in brackets, up to the first fault.
std::string split_records(std::string_view text, char separator = ',') {
  reading::Records records("t", text, separator);
  std::string found;
  try {
    while (records.next()) {
      found += std::to_string(records.line());
      for (size_t c = 0; c < records.size(); ++c) found += "[" + std::string(records[c]) + "]";
    }
  } catch (const InputError& error) {
    const std::string message = error.what();
    found += message.substr(0, message.find('.'));
  }
  return found;
}

TEST(CsvRecords, QuotesProtectSeparatorsBlanksAndLineEnds) {
  EXPECT_EQ(split_records(" a , \" b,c \" ,,\"\"\r\n"), "1[a][ b,c ][][]");
  EXPECT_EQ(split_records(R"("a""b","""",c,"d""",)"), R"(1[a"b]["][c][d"][])");
  EXPECT_EQ(split_records("a,\"b\r\n\n\"\"c\",d\n\ne"), "1[a][b\r\n\n\"c][d]5[e]");
}

TEST(CsvRecords, BlanksAndTabsSeparate) {
  EXPECT_EQ(split_records(" a \t\"b c\"  \"\" d ", ' '), "1[a][b c][][d]");
  EXPECT_EQ(split_records("\"a\" \t\t \"b\tc\"", '\t'), "1[a][][b\tc]");
}

TEST(CsvRecords, AStrayQuoteIsRefusedWhereItStands) {
  for (const char* text : {"a,b\"c", "a,\"b\"c", R"(a,"b" "c")", "a,\"b\nc\"d"})
    EXPECT_EQ(split_records(text), "t, line 1, column 2: a quote is out of place") << text;
  EXPECT_EQ(split_records("a\nb,c,\"d\"\"\ne"), "1[a]t, line 2, column 3: a quote is never closed");
}

TEST(Text, IsValidUtf8WithNoZeroByte) {
  for (const char* text : {"", "gr\xC3\xBCn", "\xEF\xBF\xBF", "\xF4\x8F\xBF\xBF"})
    EXPECT_TRUE(is_text(text)) << text;
  // Latin-1, cut short, overlong, a surrogate, and past the last code point.
  for (const char* text : {"gr\xFCn", "\xE2\x82", "\xC0\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80"})
    EXPECT_FALSE(is_text(text)) << quote(text);
  EXPECT_FALSE(is_text({"a\0b", 3}));
}

}  // namespace
}  // namespace growmlp::test
