// The methods' options, as the command line and Python both offer them.
#pragma once

#include <map>

#include "frontend/values.hpp"

namespace growmlp {

/// Every method's settings, while options are being read.
struct MethodDraft;

struct MethodOption {
  /// Holds once all the options are read, or the option would have no effect.
  struct Condition {
    std::string needs;
    bool (*holds)(const MethodDraft&);
  };
  struct Reader {
    /// Such as "N". Empty for a switch, whose text is "true" or "false".
    std::string form;
    std::function<void(MethodDraft&, const Typed&)> read;
  };

  std::string flag;
  Names methods;
  Reader reader;
  std::string help;
  std::vector<Condition> conditions{};

  /// Such as "--method iro or di".
  std::string scope() const;
};

Names method_names();
const std::vector<MethodOption>& method_options();

/// Takes texts by flag. Throws InputError for an option that is unknown, or would be ignored.
Method make_method(const std::string& name, const std::map<std::string, std::string>& given);

}  // namespace growmlp
