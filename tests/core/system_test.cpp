// What each operating system must do alike.
#include "support/system.hpp"

#include <gtest/gtest.h>

#include "growmlp/table_file.hpp"
#include "support/files.hpp"
#include "support/read_double.hpp"
#include "table/reading/arff_dates.hpp"
#include "table/reading/bytes.hpp"

namespace growmlp::test {
namespace {

using namespace std::string_literals;

class Files : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directories(folder); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  std::filesystem::path folder =
      path_of(testing::TempDir() + "данные 数据 🌱 " +
              testing::UnitTest::GetInstance()->current_test_info()->name());
};

TEST_F(Files, AreReplacedWholeAndLeaveNothingBehind) {
  const std::filesystem::path path = folder / path_of("μοντέλο");
  ASSERT_EQ(path.filename().u32string(), U"μοντέλο");
  const std::string bytes = "a\r\nb\n\x1a\0c"s;
  replace_file(path, "old");
  {
    Replacement abandoned(path);
    abandoned.write("half");
  }
  EXPECT_EQ(read_file(path, 100), "old");
  replace_file(path, bytes);
  EXPECT_EQ(reading::open_bytes(path).view, bytes);
  EXPECT_EQ(table_files(folder), std::vector{path});
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
}

TEST_F(Files, OfAFolderComeInTheOrderOfTheirNumbers) {
  std::vector<std::filesystem::path> paths;
  for (const char* name : {"a", "a2", "a009", "a10", "a10b1", "a10b02", "b1", "é"})
    replace_file(paths.emplace_back(folder / path_of(name)), "");
  EXPECT_EQ(table_files(folder), paths);
}

TEST(Spool, KeepsWhatItSpillsAfterItsPagesAreReleased) {
  reading::Spool spool;
  std::string whole;
  for (int block = 0; block < 100; ++block) {
    whole.append(100'000, static_cast<char>(block));
    spool.append(std::string_view(whole).substr(whole.size() - 100'000));
  }
  const reading::Bytes bytes = spool.finish();
  ASSERT_TRUE(bytes.mapped);
  bytes.release(whole.size());
  EXPECT_TRUE(bytes.view == whole);
}

std::string decoded(std::string_view bytes, const std::string& encoding) {
  std::string text;
  const os::Decoding result = os::decode(bytes, encoding, [&](auto block) { text += block; });
  if (!result.is_known) return "unknown";
  return result.fault ? "fault at " + std::to_string(*result.fault) : text;
}

TEST(Encodings, HaveIconvsNames) {
  EXPECT_EQ(decoded("\x80 \xe9", "cp1252"), "€ é");
  EXPECT_EQ(decoded("\xe4\xe0", "Windows-1251"), "да");
  EXPECT_EQ(decoded("\xb1", "ISO-8859-2"), "ą");
  EXPECT_EQ(decoded("\x3c\xd8\x31\xdf", "utf-16le"), "🌱");
  EXPECT_TRUE(decoded("\xfe\xff\x04\x34", "utf-16").ends_with("д"));
  EXPECT_TRUE(decoded("\xff\xfe\0\0\x31\xf3\x01\0"s, "utf-32").ends_with("🌱"));
  EXPECT_EQ(decoded("a", "runes"), "unknown");
  EXPECT_EQ(decoded("a\0\x31\xdf"s, "utf-16le"), "fault at 2");
  EXPECT_EQ(decoded("a\0b"s, "utf-16le"), "fault at 2");
}

TEST(Encodings, KeepACharacterThatStraddlesTwoBlocks) {
  std::string bytes = "a";
  std::string text = "a";
  for (int count = 0; count < 70'000; ++count) {
    bytes += "\x93\xfa";
    text += "日";
  }
  EXPECT_TRUE(decoded(bytes, "shift_jis") == text);
  EXPECT_EQ(decoded(text + "\xff" + text, "utf-8"), "fault at 210001");
}

TEST(Doubles, AreReadAlikeByEveryStandardLibrary) {
  EXPECT_EQ(read_double("-1.5e3"), -1500);
  EXPECT_EQ(read_double("0.1"), 0.1);
  for (const char* text : {"", " 1", "+1", "0x10", "1e", "1,5", "1e999"})
    EXPECT_EQ(read_double(text), std::nullopt) << text;
}

TEST(JavaDates, AreReadWithNoLocale) {
  const auto read = [](std::string_view pattern, const std::string& text) {
    return reading::DatePattern::of(pattern).value().standard_form(text).value_or("none");
  };
  EXPECT_EQ(read("yyyyMMddHHmm", "202402291305"), "2024-02-29 13:05:00");
  EXPECT_EQ(read("EEE, d MMM yy h:mm a", "Friday, 1 MAR 68 12:30 am"), "2068-03-01 00:30:00");
  EXPECT_EQ(read("d MMMM yy h a", "1 June 69 1 PM"), "1969-06-01 13:00:00");
  EXPECT_EQ(read("yyyy-D'T'HH:mm:ss.SSSX", "2024-61T01:02:03.456-03:30"),
            "2024-03-01 01:02:03-0330");
  EXPECT_EQ(read("yyyy-D", "2023-366"), "none");
  EXPECT_EQ(read("yyyy-MM", "2024-13"), "none");
  EXPECT_EQ(read("yyyy-MM", "2024-12 "), "none");
}

}  // namespace
}  // namespace growmlp::test
