#pragma once

#include "export/integer/columns.hpp"

namespace growmlp::exporting {

/// A unit's word holds its bias, and 3 bits of its shift.
inline constexpr int kMostBias = 4095;
inline constexpr int kMostOwnShift = 7;
/// The table of tanh has 16 entries for each 1, up to this.
inline constexpr int kTanhReach = 5;
std::int16_t tanh_entry(size_t index);
/// The coefficients of a cubic for 1 - 2^-x between 0 and 1, in kOneBits places.
inline constexpr std::array<std::int32_t, 3> kExp2Terms{11332, 3789, 649};

/// A rate times an exposure is shifted right by this.
inline constexpr int kExposureShift = 28;

/// It computes z = (the sum of weights x signals >> shift) + bias x 2^bias_shift.
struct IntegerUnit {
  /// Counted from the layer's `first_read`.
  std::vector<size_t> reads;
  std::vector<std::int32_t> weights{};
  std::int32_t bias = 0;
  /// Beyond the layer's.
  int shift = 0;
};

struct IntegerLayer {
  Activation activation = Activation::linear;
  size_t first_read = 0;
  size_t reads = 0;
  /// If so, each weight shares 16 bits with the distance from the last signal read. Units then also
  /// have weights to bridge distances that are too long, and to make whole pairs.
  bool sparse = false;
  std::vector<IntegerUnit> units{};
  int shift = 0;
  int bias_shift = 0;
  /// The binary places of z, and of the states unless they are tanh's or sine's.
  int places = 0;
};

/// A model in integers. Its layout, and so its size, is known before any weight is rounded.
class IntegerNetwork {
 public:
  /// Throws InputError, naming the cause, for a network that integers cannot hold.
  explicit IntegerNetwork(const Program& program);
  /// Chooses the scales and the weights. Throws as the constructor does.
  void round_weights();

  const Program& program() const { return program_; }
  const IntegerColumns& columns() const { return columns_; }
  /// Those that have units.
  const std::vector<IntegerLayer>& layers() const { return layers_; }
  /// A sparse weight has 15 bits, less these.
  int distance_bits() const { return distance_bits_; }
  /// An output is its value times 2^exponent.
  const std::vector<int>& output_exponents() const { return output_exponents_; }
  /// For each target of a regression: what is added to its z and, if it has bounds, its least and
  /// greatest output. For a logarithmic one, z is how many halvings the output is below 2^30.
  const std::vector<std::int32_t>& output_numbers() const { return output_numbers_; }
  size_t numbers_per_target() const { return program_.is_bounded() ? 3 : 1; }
  /// The fixed value that a missing exposure has.
  std::int32_t average_exposure() const;

  /// As NAME_predict_fixed does it. A classifier also sets the class that it returns.
  std::vector<std::int32_t> predict_fixed(std::span<const std::int32_t> inputs,
                                          size_t* chosen = nullptr) const;
  /// The logit above which the second of two classes is chosen.
  std::int32_t cut() const;
  /// As NAME_predict does it.
  std::vector<double> predict(const Row& cells, size_t* chosen = nullptr) const;

 private:
  class Rounding;

  void choose_forms(std::span<const LayerStep> steps);

  const Program& program_;
  IntegerColumns columns_;
  std::vector<IntegerLayer> layers_;
  int distance_bits_ = 0;
  std::vector<int> output_exponents_;
  std::vector<std::int32_t> output_numbers_;
};

/// The unit's sum, shifted, before its bias.
std::int32_t shifted_sum(const IntegerLayer& layer, const IntegerUnit& unit,
                         std::span<const std::int32_t> signals);
std::int32_t pre_activation(const IntegerLayer& layer, const IntegerUnit& unit,
                            std::span<const std::int32_t> signals);
std::int32_t integer_state(const IntegerLayer& layer, std::int32_t z);

}  // namespace growmlp::exporting
