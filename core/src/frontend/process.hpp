// What a program needs of the system: its command line, console and signals.
#pragma once

#include "support/files.hpp"
#include "support/system.hpp"
