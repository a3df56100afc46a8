// The numbers of the fields are those of onnx.proto.
#include "export/onnx_graph.hpp"

namespace growmlp::exporting {
namespace {

constexpr std::string_view kLabelDomain = "ai.onnx.ml";

template <class Value>
std::string_view raw(const std::vector<Value>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

Message value_info(const std::string& name, OnnxGraph::Type type,
                   const std::vector<size_t>& sides) {
  Message shape;
  shape.add(1, Message().add(2, "rows"));
  for (const size_t side : sides) {
    if (side > 0) shape.add(1, Message().add(1, side));
  }
  return Message().add(1, name).add(
      2, Message().add(1, Message().add(1, static_cast<int>(type)).add(2, shape)));
}

}  // namespace

Tensor OnnxGraph::input(const std::string& name, Type type, const std::vector<size_t>& sides) {
  graph_.add(11, value_info(name, type, sides));
  return name;
}

void OnnxGraph::output(const std::string& name, const Tensor& tensor, Type type, size_t columns) {
  graph_.add(12, value_info(add_node({}, "Identity", {tensor}, name), type, {columns}));
}

void OnnxGraph::describe(std::string_view key, std::string_view value) {
  metadata_.add(14, Message().add(1, key).add(2, value));
}

Tensor OnnxGraph::constant(Message tensor, Type type, size_t size, size_t rows) {
  Tensor name = new_name();
  if (rows > 0) tensor.add(1, rows);
  graph_.add(
      5, tensor.add(1, rows > 0 ? size / rows : size).add(2, static_cast<int>(type)).add(8, name));
  return name;
}

Tensor OnnxGraph::reals(const std::vector<double>& values, size_t rows) {
  if (real_ == Type::float64) return doubles(values, rows);
  const std::vector<float> narrow(values.begin(), values.end());
  return constant(Message().add(9, raw(narrow)), real_, values.size(), rows);
}

Tensor OnnxGraph::doubles(const std::vector<double>& values, size_t rows) {
  return constant(Message().add(9, raw(values)), Type::float64, values.size(), rows);
}

Tensor OnnxGraph::integers(const Integers& values) {
  return constant(Message().add(9, raw(values)), Type::int64, values.size(), 0);
}

Tensor OnnxGraph::indices(const std::vector<std::int32_t>& values) {
  return constant(Message().add(9, raw(values)), Type::int32, values.size(), 0);
}

Tensor OnnxGraph::texts(std::span<const std::string> values) {
  Message tensor;
  for (const std::string& value : values) tensor.add(6, value);
  return constant(tensor, Type::text, values.size(), 0);
}

Message OnnxGraph::attribute(std::string_view name, std::int64_t value) {
  return Message().add(1, name).add(20, 2).add(3, value);
}

Message OnnxGraph::attribute(std::string_view name, const Integers& values) {
  Message list = Message().add(1, name).add(20, 7);
  for (const std::int64_t value : values) list.add(8, value);
  return list;
}

Tensor OnnxGraph::add_node(Message node, std::string_view type, const std::vector<Tensor>& inputs,
                           Tensor result) {
  for (const Tensor& tensor : inputs) node.add(1, tensor);
  graph_.add(1, node.add(2, result).add(4, type));
  return result;
}

Tensor OnnxGraph::node(std::string_view type, const std::vector<Tensor>& inputs,
                       const std::vector<Message>& attributes) {
  Message node;
  for (const Message& each : attributes) node.add(5, each);
  return add_node(node, type, inputs, new_name());
}

Tensor OnnxGraph::codes(const Tensor& words, std::span<const std::string> keys,
                        const Integers& values) {
  uses_labels_ = true;
  Message list = Message().add(1, "keys_strings").add(20, 8);
  for (const std::string& key : keys) list.add(9, key);
  Message node;
  node.add(7, kLabelDomain)
      .add(5, list)
      .add(5, attribute("values_int64s", values))
      .add(5, attribute("default_int64", -1));
  return add_node(node, "LabelEncoder", {words}, new_name());
}

std::string OnnxGraph::finish() const {
  constexpr int kIrVersion = 7;
  Message model;
  model.add(1, kIrVersion).add(2, "growmlp").add(7, Message(graph_).add(2, "growmlp"));
  model.add(8, Message().add(1, "").add(2, 13));
  if (uses_labels_) model.add(8, Message().add(1, kLabelDomain).add(2, 2));
  // OpenVINO tells the format by its first fields.
  return model.bytes() + metadata_.bytes();
}

}  // namespace growmlp::exporting
