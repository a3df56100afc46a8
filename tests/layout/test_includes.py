"""Holds the direction of includes that docs/architecture.md describes."""

import os
import re
from pathlib import Path, PurePosixPath

import pytest

ROOT = Path(__file__).parents[2]
ROOMS = [
    *[
        "support",
        "engine",
        "table",
        "windows",
        "features",
        "validation",
        "optim",
        "growth",
        "trees",
    ],
    *["devices", "model", "export", "trust", "report", "methods", "frontend"],
]
BACK_ENDS = ["cpu", "cpu_reference", "cuda"]
FRONT_ENDS = ["cli", "python/binding"]
INCLUDE_FOLDERS = ["core/include", "core/src", *BACK_ENDS, *FRONT_ENDS]
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


@pytest.fixture(scope="module")
def sources():
    return {
        path.relative_to(ROOT).as_posix(): path.read_text()
        for folder in INCLUDE_FOLDERS
        for path in (ROOT / folder).rglob("*")
        if path.suffix in {".cpp", ".hpp", ".cu", ".cuh"}
    }


def part_of(file):
    """Such as "public", "table", "methods", "methods/iro" or "cpu"."""
    if file.startswith("core/include/"):
        return "public"
    if file.startswith("core/src/"):
        folders = file.split("/")[2:-1]
        return "/".join(folders[: 2 if folders[:1] == ["methods"] else 1])
    return next(part for part in BACK_ENDS + FRONT_ENDS if file.startswith(part + "/"))


def may_include(part):
    if part in BACK_ENDS:
        return ["support", "engine"]
    if part in FRONT_ENDS:
        return ["frontend"]
    if part.startswith("methods/"):
        return [*may_include("methods"), "methods"]
    earlier = ROOMS[: ROOMS.index(part)] if part in ROOMS else []
    return earlier + BACK_ENDS if part == "devices" else earlier


def faults(sources):
    found = []
    for file, text in sources.items():
        part = part_of(file)
        if file.startswith("core/src/") and part.split("/")[0] not in ROOMS:
            found.append(f"{file} is in no room")
        folders = [PurePosixPath(file).parent, *([part] if part in BACK_ENDS else [])]
        for name in INCLUDE.findall(text):
            places = (os.path.normpath(f"{f}/{name}") for f in folders + INCLUDE_FOLDERS)
            header = next((place for place in places if place in sources), None)
            if header and part_of(header) not in [part, "public", *may_include(part)]:
                found.append(f"{file} includes {header}")
    return found


def test_every_include_runs_in_one_direction(sources):
    assert faults(sources) == []


def test_join_comes_with_the_header_that_a_wheels_newer_fmt_keeps_it_in(sources):
    users = {file: text for file, text in sources.items() if "fmt::join" in text}
    assert users
    assert [file for file, text in users.items() if "<fmt/ranges.h>" not in text] == []


def test_no_bound_is_a_whole_number_which_a_wheels_newer_eigen_refuses(sources):
    bound = re.compile(r"\.(max|min|cwiseMax|cwiseMin)\(-?\d+\)")
    assert bound.search("x.array().max(0)")
    assert [file for file, text in sources.items() if bound.search(text)] == []


def test_only_support_calls_the_operating_system(sources):
    system = re.compile(
        r"<(sys/\w+|dlfcn|fcntl|iconv|io|omp|pthread|sched|unistd|windows)\.h>|<csignal>"
    )
    callers = {
        str(PurePosixPath(file).parent) for file, text in sources.items() if system.search(text)
    }
    assert callers == {"core/src/support/posix", "core/src/support/win32"}


@pytest.mark.parametrize(
    ("file", "include"),
    [
        ("core/src/table/planted.cpp", '"features/encoding.hpp"'),
        ("core/src/table/planted.cpp", "<features/encoding.hpp>"),
        ("core/src/table/planted.cpp", '"../features/encoding.hpp"'),
        ("core/src/methods/iro/planted.cpp", '"methods/di/solvers.hpp"'),
        ("core/src/methods/planted.cpp", '"methods/di/solvers.hpp"'),
        ("core/src/model/planted.cpp", '"cpu_backend.hpp"'),
        ("core/src/attic/planted.cpp", '"growmlp/fit.hpp"'),
        ("core/include/growmlp/planted.hpp", '"support/text.hpp"'),
        ("cpu/planted.cpp", '"table/cells.hpp"'),
        ("cuda/planted.cu", '"reference_backend.hpp"'),
        ("cli/planted.cpp", '"support/text.hpp"'),
        ("python/binding/planted.cpp", '"table/cells.hpp"'),
    ],
)
def test_a_planted_include_is_found(sources, file, include):
    headers = dict.fromkeys(sources, "")
    assert [fault.split()[0] for fault in faults(headers | {file: f"#include {include}"})] == [file]


def test_the_compiler_asks_for_every_activation(sources):
    """A default case, or a comparison by order, would give a new activation a meaning unasked."""
    default = r"case Activation::(?:(?!switch \().)*?\bdefault:"
    by_order = r" [<>]=? Activation::|Activation::\w+ [<>]=? "
    hidden = re.compile(f"{default}|{by_order}", re.DOTALL)
    assert hidden.search("case Activation::tanh: return 1; default: return 0;")
    assert hidden.search("return activation <= Activation::linear;")
    assert [file for file, text in sources.items() if hidden.search(text)] == []
