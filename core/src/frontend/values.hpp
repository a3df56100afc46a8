// Options' values as users type them. Each reader throws InputError, naming the flag.
#pragma once

#include "engine/activation.hpp"
#include "growmlp/export.hpp"

namespace growmlp {

/// In the order of the enumerators.
using Names = std::vector<std::string>;

inline Names names_of(Activation /*kind*/) {
  return {kActivationNames.begin(), kActivationNames.end()};
}
inline Names names_of(Device /*kind*/) { return {"auto", "cpu", "cuda", "reference"}; }
inline Names names_of(Effort /*kind*/) { return {"quick", "normal", "thorough"}; }
inline Names names_of(DateOrder /*kind*/) { return {"dmy", "mdy"}; }
inline Names names_of(IroMethod::Criterion /*kind*/) { return {"j1", "j2", "j3", "wilks"}; }
inline Names names_of(ThresholdRule /*kind*/) { return {"f1", "balanced"}; }
inline Names names_of(NumberType /*kind*/) { return {"f32", "f64", "i16", "i8"}; }
inline Names names_of(Precision /*kind*/) { return {"f64", "mixed"}; }
inline Names names_of(Task /*kind*/) { return {"classify", "regress"}; }
inline Names names_of(Optimiser /*kind*/) {
  return {"bfgs", "lbfgs", "evolution", "batched-evolution", "momentum", "levenberg-marquardt"};
}
inline Names names_of(IroMethod::Start /*kind*/) { return {"random", "discriminant"}; }
inline Names names_of(IroMethod::Update /*kind*/) {
  return {"whole-layer", "new-unit", "each-unit"};
}
inline Names names_of(IroMethod::StopOn /*kind*/) { return {"training", "validation"}; }
inline Names names_of(IroMethod::ReadOut /*kind*/) { return {"least-squares", "nearest-mean"}; }
inline Names names_of(DiMethod::Blocks /*kind*/) { return {"random", "file-order", "nearest"}; }
inline Names names_of(DiMethod::Solver /*kind*/) { return {"factorisation", "lms"}; }

template <class Enum>
std::string choice_name(Enum choice) {
  return names_of(choice).at(static_cast<size_t>(choice));
}

struct Typed {
  std::string flag;
  std::string text;

  /// Plain digits. Option parsers would read 010 as octal and -1 as a huge count.
  std::uint64_t count() const;
  double number() const;
  /// In bytes, from a text such as 300M or 2G.
  size_t size() const;
  size_t index_in(const Names& names) const;

  template <class Enum>
  Enum choice() const {
    return static_cast<Enum>(index_in(names_of(Enum{})));
  }
};

/// Such as "a|b|c".
std::string alternatives(const Names& names);

}  // namespace growmlp
