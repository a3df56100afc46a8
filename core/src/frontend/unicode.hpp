// What core needs of Unicode. Programs get it from utf8proc. The Python module defines it from
// Python's own functions, so that building a wheel needs no library from outside PyPI.
#pragma once

#include "support/unicode.hpp"
