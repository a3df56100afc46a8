// The only code that includes Arrow.
#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>

#include <algorithm>
#include <deque>

#include "support/text.hpp"
#include "table/reading/parquet_plugin.hpp"

namespace growmlp::reading {
namespace {

constexpr std::int64_t kBatchCells = 200'000;
constexpr std::int64_t kMostArrowBytes = 1'000'000'000;

void check(const arrow::Status& status) {
  if (!status.ok()) throw ParquetFault(status.message());
}

template <class Value>
Value checked(arrow::Result<Value> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

arrow::Type::type value_type(const arrow::DataType& type) {
  return type.id() == arrow::Type::DICTIONARY
             ? static_cast<const arrow::DictionaryType&>(type).value_type()->id()
             : type.id();
}

bool has_cells(arrow::Type::type id) {
  return arrow::is_primitive(id) || arrow::is_decimal(id) || arrow::is_string(id) ||
         id == arrow::Type::STRING_VIEW || id == arrow::Type::NA;
}

/// One column of a batch.
class BatchColumn {
 public:
  std::span<const TypedValue> read(const arrow::Array& array) {
    texts_.clear();
    cells_ = cells_of(array);
    return cells_;
  }

 private:
  template <class Array, class Convert>
  static std::vector<TypedValue> each_as(const arrow::Array& array, const Convert& convert) {
    std::vector<TypedValue> cells(array.length());
    const auto& own = static_cast<const Array&>(array);
    for (std::int64_t row = 0; row < array.length(); ++row) {
      if (array.IsValid(row)) cells[row] = convert(own, row);
    }
    return cells;
  }
  template <class Array>
  std::vector<TypedValue> numbers_of(const arrow::Array& array) {
    return each_as<Array>(array, [&](const Array& own, std::int64_t row) {
      const auto number = static_cast<double>(own.Value(row));
      // A long code keeps all its digits.
      const bool rounds =
          std::is_integral_v<typename Array::value_type> && std::abs(number) >= 0x1p53;
      return rounds ? kept(std::to_string(own.Value(row))) : TypedValue{number};
    });
  }
  template <class Array>
  static std::vector<TypedValue> texts_of(const arrow::Array& array) {
    return each_as<Array>(array, [](const Array& own, std::int64_t row) {
      return TypedValue{NAN, trimmed(own.GetView(row))};
    });
  }
  TypedValue kept(std::string text) { return {NAN, texts_.emplace_back(std::move(text))}; }

  // NOLINTNEXTLINE(misc-no-recursion)
  std::vector<TypedValue> cells_of(const arrow::Array& array) {
    using arrow::Type;
    switch (array.type_id()) {
      case Type::DOUBLE: return numbers_of<arrow::DoubleArray>(array);
      case Type::FLOAT: return numbers_of<arrow::FloatArray>(array);
      case Type::INT64: return numbers_of<arrow::Int64Array>(array);
      case Type::INT32: return numbers_of<arrow::Int32Array>(array);
      case Type::INT16: return numbers_of<arrow::Int16Array>(array);
      case Type::INT8: return numbers_of<arrow::Int8Array>(array);
      case Type::UINT8: return numbers_of<arrow::UInt8Array>(array);
      case Type::STRING: return texts_of<arrow::StringArray>(array);
      case Type::LARGE_STRING: return texts_of<arrow::LargeStringArray>(array);
      case Type::STRING_VIEW: return texts_of<arrow::StringViewArray>(array);
      case Type::BOOL:
        return each_as<arrow::BooleanArray>(array, [](const auto& own, std::int64_t row) {
          return TypedValue{NAN, own.Value(row) ? "True" : "False"};
        });
      case Type::DURATION: {
        const double per_second = std::pow(
            1000, static_cast<int>(static_cast<const arrow::DurationType&>(*array.type()).unit()));
        return each_as<arrow::DurationArray>(array, [&](const auto& own, std::int64_t row) {
          return TypedValue{static_cast<double>(own.Value(row)) / per_second};
        });
      }
      case Type::DICTIONARY: {
        const std::vector<TypedValue> levels =
            cells_of(*static_cast<const arrow::DictionaryArray&>(array).dictionary());
        return each_as<arrow::DictionaryArray>(array, [&](const auto& own, std::int64_t row) {
          return levels[own.GetValueIndex(row)];
        });
      }
      default:
        // Arrow writes dates and times as ISO 8601, and rarer numbers as a CSV would have them.
        return each_as<arrow::Array>(array, [&](const auto& own, std::int64_t row) {
          return kept(checked(own.GetScalar(row))->ToString());
        });
    }
  }

  std::vector<TypedValue> cells_;
  /// A deque never moves them.
  std::deque<std::string> texts_;
};

class ArrowParquetFile final : public ParquetFile {
 public:
  explicit ArrowParquetFile(std::string_view bytes) {
    parquet::ReaderProperties properties(&pool_);
    properties.set_page_checksum_verification(true);
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(
        std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(bytes)),
        properties));
    const auto metadata = builder.raw_reader()->metadata();
    rows = metadata->num_rows();
    for (int group = 0; group < metadata->num_row_groups(); ++group)
      unpacked_bytes += metadata->RowGroup(group)->total_byte_size();
    if (const auto& keys = metadata->key_value_metadata()) pandas = keys->Get("pandas").ValueOr("");

    parquet::ArrowReaderProperties by_batches(false);
    by_batches.set_pre_buffer(false);
    by_batches.set_batch_size(
        std::max<std::int64_t>(kBatchCells / std::max(metadata->num_columns(), 1), 1000));
    reader_ = checked(builder.memory_pool(&pool_)->properties(by_batches)->Build());
    batches_ = checked(reader_->GetRecordBatchReader());
    for (const auto& field : batches_->schema()->fields()) {
      fields.push_back({field->name(), has_cells(value_type(*field->type())),
                        field->type()->id() == arrow::Type::DICTIONARY});
    }
    columns_.resize(fields.size());
  }

  size_t next() override {
    batch_.reset();
    check(batches_->ReadNext(&batch_));
    if (!batch_) return 0;
    check(batch_->ValidateFull());
    return batch_->num_rows();
  }
  std::span<const TypedValue> cells(size_t field) override {
    return columns_[field].read(*batch_->column(static_cast<int>(field)));
  }

 private:
  arrow::CappedMemoryPool pool_{arrow::system_memory_pool(), kMostArrowBytes};
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  std::shared_ptr<arrow::RecordBatch> batch_;
  std::vector<BatchColumn> columns_;
};

}  // namespace

void growmlp_open_parquet(std::string_view bytes, std::unique_ptr<ParquetFile>& file) try {
  file = std::make_unique<ArrowParquetFile>(bytes);
} catch (const parquet::ParquetException& fault) {
  throw ParquetFault(fault.what());
}

}  // namespace growmlp::reading
