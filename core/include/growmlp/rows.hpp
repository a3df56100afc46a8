#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace growmlp {

using std::size_t;

/// Every row belongs to one of this many parts, of which folds are made.
inline constexpr size_t kMaxParts = 32;
inline constexpr std::uint32_t kAllParts = 0xFFFFFFFF;

/// The caller's buffers for a run of rows. Column c of `inputs` or `targets` starts at c * stride.
struct RowTile {
  size_t stride;
  double* inputs;
  double* targets;
  double* weights;
  std::uint8_t* parts;
};

/// Rows ready for a network: scaled inputs, and targets with classes as 0/1 columns (one column
/// for two classes). How they are stored is the source's business.
class RowSource {
 public:
  virtual ~RowSource() = default;
  virtual size_t rows() const = 0;
  virtual size_t inputs() const = 0;
  virtual size_t targets() const = 0;
  /// Several threads may call it at once.
  virtual void read(size_t first, size_t count, const RowTile& tile) const = 0;
};

/// Rows held in memory, row-major.
class MemoryRows final : public RowSource {
 public:
  MemoryRows(size_t inputs, size_t targets) : inputs_(inputs), targets_(targets) {}
  /// Copies another source.
  static MemoryRows copy_of(const RowSource& source);

  void reserve(size_t rows);
  void add(std::span<const double> inputs, std::span<const double> targets, double weight = 1,
           size_t part = 0);

  size_t rows() const override { return weights_.size(); }
  size_t inputs() const override { return inputs_; }
  size_t targets() const override { return targets_; }
  void read(size_t first, size_t count, const RowTile& tile) const override;

  std::span<const double> inputs_of(size_t row) const;
  std::span<const double> targets_of(size_t row) const;
  double weight_of(size_t row) const { return weights_[row]; }
  size_t part_of(size_t row) const { return parts_[row]; }

 private:
  size_t inputs_;
  size_t targets_;
  std::vector<double> values_;
  std::vector<double> weights_;
  std::vector<std::uint8_t> parts_;
};

enum class Task : std::uint8_t { classify, regress };

/// Which rows a member trains on, and how it sees their targets: as (target - offset) * scale.
struct Fold {
  /// Bit i is set if rows of part i are trained on. The others are held out.
  std::uint32_t training_parts = kAllParts;
  double training_weight = 0;
  double held_out_weight = 0;
  std::vector<double> offsets;
  std::vector<double> scales;

  bool trains_on(size_t part) const { return ((training_parts >> part) & 1U) != 0; }
};

/// The fold for the criterion. Targets are centred on its own training rows, and scaled so that
/// the criterion is tr(T^-1 B) for classes and the sum of the targets' R^2 for regression.
Fold centred_fold(const RowSource& rows, Task task, std::uint32_t training_parts = kAllParts);
/// A fold that leaves the targets as they are.
Fold plain_fold(const RowSource& rows, std::uint32_t training_parts = kAllParts);

}  // namespace growmlp
