#!/bin/sh
# Checks formatting, lint and types. With --format, formats instead. Run it through `make`.
set -eu
cd "$(dirname "$0")/.."
tools=build/venv/bin
sources=$(find core cpu cpu_reference cuda cli python bench examples tests -name '*.[ch]pp' -o -name '*.cu' -o -name '*.cuh')

# shellcheck disable=SC2086
if [ "${1:-}" = --format ]; then
  clang-format -i $sources
  exec $tools/ruff format --quiet
fi
# shellcheck disable=SC2086
clang-format --dry-run -Werror $sources
$tools/ruff format --check --quiet
$tools/ruff check --quiet
$tools/mypy
$tools/python cmake/tidy.py build
