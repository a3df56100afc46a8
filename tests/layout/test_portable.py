"""The bundle of `make portable`, as a machine with only the C and C++ runtimes would run it."""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("GROWMLP_BIN", ROOT / "build/bin")).parent
RUNTIMES = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so|ld-linux")
# For each program, arguments that make it start and end with no GPU, and a word that it prints.
STARTS = {
    "growmlp": (["devices"], "reference"),
    "growmlp-bench": (["--benchmark_list_tests"], "/cpu/"),
    "growmlp-gpu-tests": (["--gtest_list_tests"], "SelfCheck"),
}


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("portable")
    subprocess.run([ROOT / "cmake/portable.sh", BUILD, folder / "gathered"], check=True)
    # Nothing may depend on where it was gathered.
    return (folder / "gathered").rename(folder / "copied")


def run(*command, env=None):
    return subprocess.run(command, env=env or {}, capture_output=True, text=True, check=False)


def taken_from_the_system(file, bundle):
    """The libraries, beside the runtimes, that the loader does not find in the bundle.

    This machine has them all, so a program that starts here may still not start elsewhere.
    """
    listed = run(shutil.which("ldd"), file, env={"PATH": os.defpath}).stdout
    places = dict(re.findall(r"(\S+) => (\S+)", listed))
    assert "libc.so.6" in places
    return {
        name
        for name, place in places.items()
        if not RUNTIMES.search(name) and not Path(place).resolve().is_relative_to(bundle.resolve())
    }


def test_every_program_starts_with_an_empty_environment_and_no_system_library(bundle):
    programs = sorted((bundle / "build/bin").iterdir())
    assert {path.name for path in programs} == {n for n in STARTS if (BUILD / "bin" / n).exists()}
    for program in programs:
        assert taken_from_the_system(program, bundle) == set()
        arguments, word = STARTS[program.name]
        # The second run also resolves the functions that a start does not call.
        for environment in ({}, {"LD_BIND_NOW": "1"}):
            result = run(program, *arguments, env=environment)
            assert result.returncode == 0, result.stderr
            assert word in result.stdout


def test_a_bundle_that_lacks_libarchive_is_noticed(bundle, tmp_path):
    copy = shutil.copytree(bundle, tmp_path / "b", ignore=shutil.ignore_patterns("libarchive*"))
    taken = taken_from_the_system(copy / "build/bin/growmlp", copy)
    assert any(name.startswith("libarchive") for name in taken)


def test_the_plug_in_needs_only_nvidias_libraries(bundle):
    plug_in = bundle / "build/lib/libgrowmlp_cuda.so"
    if not (BUILD / "lib" / plug_in.name).exists():
        pytest.skip("this build has no CUDA")
    assert all(re.match("libcu|libnv", name) for name in taken_from_the_system(plug_in, bundle))


def test_the_bundle_fits_a_compressed_table(bundle, tmp_path):
    table = tmp_path / "t.csv.gz"
    table.write_bytes(gzip.compress((bundle / "build/tables/breast_cancer.csv").read_bytes()))
    result = run(bundle / "build/bin/growmlp", "fit", table, "--max-units", "1", "--json")
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["rows"] == 569


def test_the_bundle_is_under_60_mib(bundle):
    assert sum(path.stat().st_size for path in bundle.rglob("*")) < 60 * 2**20


# Passes for a growmlp that has a GPU. With FITS_ARE_SLOW, a fit ends only on Ctrl-C.
# It does not wait for its limit: SIGALRM tells `timeout`, its parent, that the time is up.
MOCK_GROWMLP = f"""#!{sys.executable}
import os, signal, sys
if sys.argv[1] == "fit" and "FITS_ARE_SLOW" in os.environ:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    os.kill(os.getppid(), signal.SIGALRM)
    signal.sigwait([signal.SIGINT])
    print("summary after Ctrl-C")
if sys.argv[1] == "fit":
    print("growmlp has", os.environ.get("LD_LIBRARY_PATH"))
    print('{{"rows": 9, "seconds":', 1.5 if "cuda" in sys.argv else 6, "}}")
if sys.argv[1] == "devices":
    print("cuda       Mock 9000, 8192 MiB")
"""
MOCK_COMPARISON = """import os
print("PyTorch has", os.environ.get("LD_LIBRARY_PATH"))
for shape, factor in ("small", 1), ("medium", 10):
    print(shape)
    for form, time in ("eager, 256 at once", 4), ("torch.compile, 256 at once", 3), ("ours", 1):
        print(f"  {form:<40}{time * factor:>10.1f} us a step    1.00 x ours")
"""
MOCK_BENCHMARKS = """#!/bin/sh
echo '"train/cuda/plain/256_medium/real_time",9,1,1,ms,,2e+06,"Mock 9000, 8192 MiB",,'
echo '"train/cpu/plain/256_medium/real_time",9,1,1,ms,,50000,"avx2",,'
"""


def gpu_check_on_mocks(folder, **environment):
    files = {
        "bench/gpu-check": (ROOT / "bench/gpu-check").read_text(),
        "bench/against_pytorch.py": MOCK_COMPARISON,
        "bench/training_against_pytorch.py": MOCK_COMPARISON,
        "build/bin/growmlp": MOCK_GROWMLP,
        "build/bin/growmlp-bench": MOCK_BENCHMARKS,
        "build/bin/growmlp-gpu-tests": "#!/bin/sh\n",
        "site/torch.py": "",
        "site/nvidia/cu13/lib/libcublas.so.13": "",
        "tools/compute-sanitizer": "#!/bin/sh\n",
        "tools/python3": f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n',
        # Writing the tables would take most of the test's time.
        "tools/awk": f'#!/bin/sh\n[ "$1" = -v ] || exec {shutil.which("awk")} "$@"\n',
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    environment |= {"PATH": f"{folder}/tools:{os.defpath}", "PYTHONPATH": f"{folder}/site"}
    return run(folder / "bench/gpu-check", folder / "report.txt", env=environment)


def test_gpu_check_adds_only_the_libraries_beside_python_to_the_path(tmp_path):
    result = gpu_check_on_mocks(tmp_path)
    assert result.returncode == 0, result.stdout
    paths = set(re.findall(r"(\w+) has (.*)", result.stdout))
    assert paths == {(user, f"{tmp_path}/site/nvidia/cu13/lib") for user in ("growmlp", "PyTorch")}


def test_gpu_check_ends_with_one_table_of_the_device_the_verdicts_and_the_speeds(tmp_path):
    table = gpu_check_on_mocks(tmp_path).stdout.partition("\nPASSED\n\n")[2]
    for part in (
        "cuda Mock 9000, 8192 MiB | Result | GPU |",
        "| cross-check suite | passed |",
        "| a member's step, among 256 | | 0.5 us | 20 us | 30 us |",
        "| spirals fit | | 1.5 s | 6 s |  |",
    ):
        assert part in table


def test_gpu_check_lets_a_fit_at_its_limit_print_its_summary(tmp_path):
    result = gpu_check_on_mocks(tmp_path, FITS_ARE_SLOW="1")
    assert result.stdout.count("summary after Ctrl-C") == 10
    assert result.returncode == 0, result.stdout


def test_gpu_check_starts_nothing_after_its_deadline_and_fails(tmp_path):
    result = gpu_check_on_mocks(tmp_path, GROWMLP_CHECK_SECONDS="0")
    assert "PyTorch has" not in result.stdout
    assert "\nFAILED: small fit on cuda (not run)\n" in result.stdout
    assert result.returncode == 1
