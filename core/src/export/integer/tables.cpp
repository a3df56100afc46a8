// The C in header.cpp reads these words, and its comments give each one's bits.
#include "export/integer/tables.hpp"

namespace growmlp::exporting {
namespace {

class Packer {
 public:
  Packer(const IntegerNetwork& network, IntegerTables& tables)
      : network_(network), tables_(tables) {}

  void add(const IntegerColumn& column) {
    if (column.width > 0) {
      tables_.parts.look_ups = true;
      // No column of indicators has this word, since it would have none.
      word(1);
      word(column.width << 3U | column.damping);
      two_words(static_cast<std::int32_t>(column.levels));
      two_words(static_cast<std::int32_t>(column.missing_level));
      return add_numbers(column.table);
    }
    const size_t marks = column.marks_missing ? 2 : 0;
    if (column.levels > 0) {
      tables_.parts.categories = true;
      const size_t indicators = column.shares.size() - marks / 2;
      word(1 | marks | (column.levels - indicators) << 2U | indicators << 3U);
      return add_numbers(column.shares);
    }
    tables_.parts.numbers = true;
    word(marks | (column.plain ? 4 : 0) | (column.asinh ? 8 : 0) | column.curves.size() << 4U |
         column.damping << 8U | column.shift << 11U);
    if (column.asinh) {
      tables_.parts.asinh = true;
      two_words(column.asinh->centre);
      word((column.asinh->shift + kMostAsinhGain) | column.asinh->mantissa << 5U);
    }
    two_words(column.low);
    word(column.top);
    word(column.mean);
    for (const IntegerCurves& curves : column.curves) {
      tables_.parts.curves = true;
      word(curves.count << 3U | curves.damping);
      word(curves.numbers.size());
      add_numbers(curves.numbers);
    }
  }

  void add(const IntegerLayer& layer, bool is_output) {
    tables_.parts.layers.push_back(layer.activation);
    (layer.sparse ? tables_.parts.sparse : tables_.parts.dense) |= layer.reads > 0;
    word(layer.units.size());
    word(network_.program().reads_columns() ? layer.first_read : 0);
    word(layer.sparse ? UINT16_MAX : layer.reads);
    for (const int scale : {layer.shift, layer.bias_shift, layer.places}) word(scale);
    word(is_output ? 0 : 1 + static_cast<size_t>(layer.activation));
    for (IntegerUnit unit : layer.units) {
      unit.weights.resize(unit.reads.size());
      word(unit.bias * 8 + unit.shift);
      if (!layer.sparse) add_numbers(unit.weights);
      for (size_t k = 0; layer.sparse && k < unit.reads.size(); k += 2) add_pair(unit, k);
    }
  }

  void two_words(std::int32_t value) {
    word(value);
    word(value >> 16);
  }

 private:
  void add_pair(const IntegerUnit& unit, size_t k) {
    const int bits = network_.distance_bits();
    const auto weight = [&](size_t i) { return unit.weights[i] & ((1U << (15 - bits)) - 1); };
    const auto distance = [&](size_t i) { return unit.reads[i] - (i > 0 ? unit.reads[i - 1] : 0); };
    tables_.pairs.push_back(distance(k) << (32 - bits) | weight(k) << 16U |
                            weight(k + 1) << (bits + 1) | distance(k + 1) << 1U |
                            (k + 2 < unit.reads.size() ? 1 : 0));
  }
  void word(size_t bits) { tables_.words.push_back(static_cast<std::uint16_t>(bits)); }
  void add_numbers(const std::vector<std::int32_t>& numbers) {
    tables_.numbers.insert(tables_.numbers.end(), numbers.begin(), numbers.end());
  }

  const IntegerNetwork& network_;
  IntegerTables& tables_;
};

}  // namespace

IntegerTables::IntegerTables(const IntegerNetwork& network) {
  Packer packer(network, *this);
  for (const IntegerColumn& column : network.columns().all()) {
    if (network.program().reads_columns()) packer.add(column);
  }
  for (const IntegerLayer& layer : network.layers())
    packer.add(layer, &layer == &network.layers().back());
  parts.signals = network.program().reads_columns()
                      ? network.program().model.network.shape.output().first_signal
                      : 1;
  parts.softmax = network.program().classifies();
  parts.threshold = network.program().cut() != 0;
  if (parts.softmax) return;
  const Schema& schema = network.program().schema;
  parts.logarithmic = network.program().predicts_logarithm();
  parts.bounded = network.program().is_bounded();
  parts.exposure = schema.exposure.has_value();
  std::vector<std::int32_t> last = network.output_numbers();
  last.resize(schema.targets.size() * network.numbers_per_target());
  for (const std::int32_t number : last) packer.two_words(number);
}

}  // namespace growmlp::exporting
