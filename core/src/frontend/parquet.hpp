// For a front end that has its own way to Arrow.
#pragma once

#include "support/text.hpp"
#include "table/reading/parquet_plugin.hpp"
