#!/bin/sh
# Gathers all that bench/gpu-check needs on a machine with no network and no compiler.
# Usage: cmake/portable.sh BUILD BUNDLE. The folder BUNDLE must not exist yet.
# That machine supplies only the C and C++ runtimes, and NVIDIA's driver and libraries.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
build=$1
bundle=$2
bin=$bundle/build/bin
lib=$bundle/build/lib

libraries_of() { ldd "$@" | awk '$2 == "=>" {print $3}' | sort -u; }

mkdir "$bundle"
mkdir -p "$bundle/bench" "$bundle/build/tables" "$bin" "$lib"
cp "$root/bench/gpu-check" "$root"/bench/*torch*.py "$bundle/bench"
cp "$root/build/tables/breast_cancer.csv" "$bundle/build/tables"
cp "$build/bin/growmlp" "$bin"
# A build may leave out the benchmarks or CUDA.
for part in bin/growmlp-bench bin/growmlp-gpu-tests lib/libgrowmlp_cuda.so; do
  [ ! -e "$build/$part" ] || cp "$build/$part" "$bundle/build/$part"
done

# The system's libarchive needs 35 MB of XML and Unicode libraries, for formats that we never read.
# So link one from the static library, with only the functions that the programs call.
# The linker checks that nothing is missing. DT_RPATH lets its own libraries be found beside it.
called=$(nm -D --undefined-only --format=just-symbols "$bin"/* | grep '^archive_' | sort -u)
system_archive=$(libraries_of "$bin/growmlp" | grep '/libarchive\.so')
name=$(basename "$system_archive")
# shellcheck disable=SC2016,SC2046,SC2086
"${CXX:-c++}" -shared -o "$lib/$name" -Wl,-soname,"$name" -Wl,--disable-new-dtags,-rpath,'$ORIGIN' \
  $(printf -- '-Wl,--require-defined=%s ' $called) -l:libarchive.a \
  -Wl,--no-undefined,--as-needed $(libraries_of "$system_archive")

# The programs look in ../lib first, so ldd now sees the small libarchive and what that needs.
libraries_of "$bin"/* | grep -Ev '/lib(archive|c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so' |
  xargs cp -t "$lib"
strip "$bin"/* "$lib"/*
