#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "support/numbers.hpp"
#include "table/affixes.hpp"

namespace growmlp {

/// A cell in eight bytes: a number, a plain NaN if it is missing, or a NaN that holds the index of
/// a text. So a column of any kind can be stored in a file, and mapped.
class Cell {
 public:
  Cell() = default;
  explicit Cell(double number) : bits_(std::isnan(number) ? NAN : number) {}
  static Cell of_text(std::uint32_t index) {
    Cell cell;
    cell.bits_ = std::bit_cast<double>(kTextTag << 32U | index);
    return cell;
  }

  /// NaN unless it is a plain number.
  double number() const { return bits_; }
  bool is_text() const { return key() >> 32U == kTextTag; }
  std::uint32_t text_index() const { return static_cast<std::uint32_t>(key()); }
  std::uint64_t key() const { return std::bit_cast<std::uint64_t>(bits_); }

 private:
  static constexpr std::uint64_t kTextTag = 0x7FFC0000;
  double bits_ = 0;
};

/// A cell as it was typed, where its number alone would not give that back.
struct Text {
  enum class Kind : std::uint8_t {
    number,
    word,
    missing,
    /// Such as "-" and "None": missing among numbers, and a word among words.
    dash,
  };
  std::string typed;
  Kind kind = Kind::word;
  double number = NAN;
  /// A word has one if it is a number in another unit than its column's.
  std::string unit{};
};

/// How a column writes its numbers.
struct CellForm {
  Notation notation{};
  Affixes affixes{};
};

Text read_text(std::string_view typed, Notation notation = {});
/// Whether it is a currency or %, which needs no column to show that it goes with a number.
bool is_amounts_sign(std::string_view unit);
/// Such as #DIV/0!
bool is_spreadsheet_error(std::string_view text);

/// Turns one column's typed cells into Cells, and keeps their texts.
class Texts {
 public:
  /// Numbers such as 007 keep their spelling, for labels, until there are `most_spellings` texts.
  explicit Texts(CellForm form = {}, size_t most_spellings = 4096)
      : form_(std::move(form)),
        is_bare_(!form_.affixes.stamped && !form_.affixes.surround_numbers()),
        most_spellings_(most_spellings),
        unit_(form_.affixes.unit) {}
  Texts(const Texts&) = delete;
  Texts& operator=(const Texts&) = delete;
  ~Texts() = default;

  /// Its key is that of `refused()` if the cell is not UTF-8 text. An optional would slow reading
  /// by a tenth.
  Cell encode(std::string_view typed);
  /// The same for a text that another column has read, in its own form.
  Cell adopt(Text read);
  /// Takes on that column's unit, unless it has one. Returns false if the two differ.
  bool adopt_unit(const Texts& other);
  static Cell refused() { return Cell::of_text(UINT32_MAX); }

  size_t size() const { return texts_.size(); }
  const Text& operator[](size_t index) const { return *texts_[index]; }
  /// That of its numbers, or empty.
  const std::string& unit() const { return unit_; }
  /// Whether some words were not kept.
  bool overflowed() const;

 private:
  Cell encode_other(std::string_view typed);

  CellForm form_;
  bool is_bare_;
  size_t most_spellings_;
  /// A number in another is a word, since the two do not compare.
  std::string unit_;
  std::vector<std::unique_ptr<Text>> texts_;
  std::unordered_map<std::string_view, std::uint32_t> indices_;
};

/// Changes cells as they are read, so that a mapped file need not be copied.
struct Recoding {
  /// What each text becomes.
  std::vector<Cell> by_text{};
  std::vector<double> missing_numbers{};
  bool keeps_numbers = true;
  /// Plain numbers are limited to these.
  double least = -HUGE_VAL;
  double most = HUGE_VAL;

  Cell operator()(Cell cell) const;
};

/// The cells of a column that are not zero.
struct SparseCells {
  /// In rising order.
  std::vector<std::uint32_t> rows;
  std::vector<double> values;
};

/// Where a column's cells lie.
struct Column {
  enum class Type : std::uint8_t { float32, float64, cell };
  const std::byte* first = nullptr;
  size_t stride = 0;
  Type type = Type::cell;
  std::shared_ptr<const void> owner{};
  std::shared_ptr<const Texts> texts{};
  std::shared_ptr<const Recoding> recoding{};
  /// What the file says that its cells are. Text is a category unless it is an identifier.
  enum class Declared : std::uint8_t {
    nothing,
    numbers,
    text,
    category
  } declared = Declared::nothing;
  /// If set, it has the numbers, and the type is float64.
  std::shared_ptr<const SparseCells> sparse{};

  /// One that changes nothing more than this column's own.
  Recoding present_recoding() const;

  void gather(size_t row, size_t count, Cell* cells) const;
  /// The same bits as doubles. False unless all are finite.
  bool gather_numbers(size_t row, size_t count, double* numbers) const;
  /// Where whole rows lie together, starts to fetch one of `shares` equal parts of some.
  void prefetch(size_t row, size_t count, size_t share, size_t shares) const;

  Text::Kind kind(Cell cell) const {
    if (cell.is_text()) return (*texts)[cell.text_index()].kind;
    return std::isnan(cell.number()) ? Text::Kind::missing : Text::Kind::number;
  }
  /// NaN unless its kind is a number.
  double number(Cell cell) const {
    return cell.is_text() ? (*texts)[cell.text_index()].number : cell.number();
  }
  std::string text(Cell cell) const;
};

/// A column that owns its values.
template <class Value>
Column column_of(std::vector<Value> values, Column::Type type,
                 std::shared_ptr<const Texts> texts = {}) {
  const auto owner = std::make_shared<const std::vector<Value>>(std::move(values));
  return {std::as_bytes(std::span(*owner)).data(), sizeof(Value), type, owner, std::move(texts)};
}

}  // namespace growmlp
