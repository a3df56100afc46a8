#pragma once

#include "features/matching.hpp"
#include "growmlp/dataset.hpp"

namespace growmlp {

/// What a method decides about the columns, beside the user's Roles.
struct SchemaPolicy {
  bool derives_date_fields = true;
  /// A column of many levels gets a table of them, whose numbers the method must then learn.
  bool looks_up_levels = false;
  Gaps gaps = Gaps::left_out;
};

Schema infer_schema(const Table& given, const Roles& roles, const SchemaPolicy& policy,
                    const WarningHandler& warn);

}  // namespace growmlp
