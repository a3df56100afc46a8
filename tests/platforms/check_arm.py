import re

from systems import BUILDS, QEMU, run

KERNELS = BUILDS / "arm/cpu/CMakeFiles/growmlp_cpu_baseline.dir/kernels/table.cpp.o"


def test_the_back_ends_suite_passes(tmp_path):
    # qemu itself fails when a forked child starts a thread.
    chosen = "--gtest_filter=Cpu*:Reference*:*Minibatch*:ThreadPool*:Files*:Encodings*-*Forked*"
    output = run(*QEMU, BUILDS / "arm/bin/growmlp-tests", chosen, cwd=tmp_path)
    assert "OK ] Cpu/EveryBackend.FitsAsWellAsTheReference/baseline" in output


def product_loops(function):
    """Each loop of multiply-adds that has no branch inside it."""
    code = re.findall(r"^ +(\w+):\t(.*)", function, re.M)
    places = {place: index for index, (place, _) in enumerate(code)}
    for end, (_, line) in enumerate(code):
        if jump := re.match(r"b\.\w+\t(\w+) ", line):
            loop = [line for _, line in code[places.get(jump[1], end) : end]]
            straight = not any(re.match(r"(b|bl|b\.\w+|[ct]bn?z|ret)\b", line) for line in loop)
            if straight and sum(line.startswith("fmla") for line in loop) >= 12:
                yield loop


def test_products_fill_neons_vectors_and_keep_their_sums_in_registers():
    listing = run("aarch64-linux-gnu-objdump", "-dC", "--no-show-raw-insn", KERNELS)
    functions = listing.split("\n\n")
    for kernel, least_sums in [("product_block", 20), ("combine", 20), ("cross_block", 16)]:
        for real, lanes in [("float", ".4s"), ("double", ".2d")]:
            named = [code for code in functions if f"::{kernel}<{real}" in code.split("\n")[0]]
            loops = [loop for code in named for loop in product_loops(code)]
            sums = [[line for line in loop if line.startswith("fmla")] for loop in loops]
            assert max(map(len, sums)) >= least_sums
            assert all(lanes in line for each in sums for line in each)
            assert [line for loop in loops for line in loop if re.search(r"\tq.*\[sp", line)] == []
