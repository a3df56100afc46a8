#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace growmlp::test {

template <class Property>
void holds(const Property& property) {
  setenv("RC_PARAMS", "seed=1", 0);
  EXPECT_TRUE(rc::check(property));
}

inline size_t any_count(size_t least, size_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

}  // namespace growmlp::test
