"""Runs clang-tidy once on every source file of a build."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# From version 22 it does not search system headers, which took most of its time.
CLANG_TIDY = "clang-tidy-22"
# Clang knows neither these options nor GCC's precompiled headers.
GCC_ONLY = re.compile(r" -(fsched|mtls-dialect|Winvalid-pch|include \S*cmake_pch)\S*")


def host_commands(build: Path) -> dict[str, dict[str, str]]:
    """One command for each of our files.

    CUDA files come as the emulator compiles them, which clang can parse.
    """
    entries = json.loads((build / "compile_commands.json").read_text())
    left_out = re.compile(r"growmlp_cuda\.dir/(?!plugin)|nanobind-static\.dir|pch\.hxx\.cxx")
    return {
        entry["file"]: entry | {"command": GCC_ONLY.sub("", entry["command"])}
        for entry in entries
        if not left_out.search(entry["command"])
    }


def windows_commands() -> dict[str, dict[str, str]]:
    """For the files that a build on Linux leaves out."""
    sources = Path("core/src").resolve()
    compiler = f"x86_64-w64-mingw32-g++ -std=c++20 -I{sources} -c"
    return {
        str(file): {"file": str(file), "directory": str(sources), "command": f"{compiler} {file}"}
        for file in sources.glob("support/win32/*.cpp")
    }


def main() -> int:
    build = Path(sys.argv[1])
    commands = host_commands(build) | windows_commands()
    database = build / "tidy"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(list(commands.values())))

    # GCC's omp.h, since Clang's comes in a package that conflicts with the sanitizers' OpenMP.
    gcc_headers = subprocess.check_output(["g++", "-print-file-name=include"], text=True).strip()
    options = ["--quiet", "--extra-arg=-w", f"--extra-arg=-idirafter{gcc_headers}"]

    def passes(file: str) -> bool:
        command = [CLANG_TIDY, *options, "-p", str(database), file]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout, result.stderr, flush=True)
        return result.returncode == 0

    files = [file for file in commands if any(part in file for part in sys.argv[2:] or [""])]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = sum(pool.map(passes, files))
    print(f"clang-tidy: {passed} of {len(files)} files pass")
    return 0 if passed == len(files) else 1


if __name__ == "__main__":
    sys.exit(main())
