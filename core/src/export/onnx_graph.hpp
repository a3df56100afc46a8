#pragma once

#include <span>
#include <vector>

#include "export/protobuf.hpp"

namespace growmlp::exporting {

/// Known by the name that its maker returns.
using Tensor = std::string;

/// Builds an ONNX model of operator set 13.
class OnnxGraph {
 public:
  using Integers = std::vector<std::int64_t>;
  /// TensorProto.DataType.
  enum class Type : std::uint8_t { float32 = 1, int32 = 6, int64 = 7, text = 8, float64 = 11 };

  explicit OnnxGraph(Type real) : real_(real) {}
  Type real() const { return real_; }

  /// Both have any number of rows. An output of no columns is a vector.
  Tensor input(const std::string& name, Type type, const std::vector<size_t>& sides);
  void output(const std::string& name, const Tensor& tensor, Type type, size_t columns);
  void describe(std::string_view key, std::string_view value);

  /// A vector, or a matrix of this many rows.
  Tensor reals(const std::vector<double>& values, size_t rows = 0);
  Tensor doubles(const std::vector<double>& values, size_t rows = 0);
  Tensor integers(const Integers& values);
  /// Positions in a vector, at half the size of `integers`.
  Tensor indices(const std::vector<std::int32_t>& values);
  Tensor texts(std::span<const std::string> values);

  static Message attribute(std::string_view name, std::int64_t value);
  static Message attribute(std::string_view name, const Integers& values);
  Tensor node(std::string_view type, const std::vector<Tensor>& inputs,
              const std::vector<Message>& attributes = {});
  Tensor cast(const Tensor& x, Type type) {
    return node("Cast", {x}, {attribute("to", static_cast<std::int64_t>(type))});
  }
  /// Each key's code, and -1 for any other text.
  Tensor codes(const Tensor& words, std::span<const std::string> keys, const Integers& values);

  std::string finish() const;

 private:
  Tensor constant(Message tensor, Type type, size_t size, size_t rows);
  Tensor add_node(Message node, std::string_view type, const std::vector<Tensor>& inputs,
                  Tensor result);
  Tensor new_name() { return 't' + std::to_string(tensors_++); }

  Type real_;
  Message metadata_;
  Message graph_;
  size_t tensors_ = 0;
  bool uses_labels_ = false;
};

}  // namespace growmlp::exporting
