#pragma once

#include "growmlp/dataset.hpp"

namespace growmlp {

/// What a method decides about the columns, beside the user's Roles.
struct SchemaPolicy {
  bool derives_date_fields = true;
};

Schema infer_schema(const Table& given, const Roles& roles, const SchemaPolicy& policy,
                    const WarningHandler& warn);

}  // namespace growmlp
