// The library's version. CMake and the Python package both read it from here.
#pragma once

#define GROWMLP_VERSION_MAJOR 0
#define GROWMLP_VERSION_MINOR 2
#define GROWMLP_VERSION_PATCH 0

#define GROWMLP_DETAIL_SPELL(major, minor, patch) #major "." #minor "." #patch
#define GROWMLP_DETAIL_EXPAND(...) GROWMLP_DETAIL_SPELL(__VA_ARGS__)

/// As a string, such as "1.2.3".
#define GROWMLP_VERSION \
  GROWMLP_DETAIL_EXPAND(GROWMLP_VERSION_MAJOR, GROWMLP_VERSION_MINOR, GROWMLP_VERSION_PATCH)
