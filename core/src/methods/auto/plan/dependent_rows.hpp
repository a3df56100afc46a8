#pragma once

#include "methods/auto/plan/plan.hpp"

namespace growmlp::automatic {

/// Whether the user has asked for the input's column, by --keep or by giving it a direction.
bool is_kept(const Job& job, const Schema& schema, const Variable& input);

/// The first part of a plan: how the rows depend on each other, and which columns are therefore no
/// inputs. The user's options overrule what it finds. It warns of each column that it leaves out.
Plan plan_for_dependence(const AutomaticMethod& method, const Job& job);

/// Whether a column is an input that may go: the user has not asked for it, and others would
/// remain.
bool may_leave_out(const Job& job, const Schema& schema, const std::string& name);
/// Takes such a column out, with a warning that gives the reason.
void leave_out(const Job& job, Schema& schema, const std::string& name, std::string_view reason);

}  // namespace growmlp::automatic
