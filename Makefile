# Each target installs what it lacks. The build itself is CMake's.
PRESET ?= default
VENV := build/venv
TABLES := build/tables
JOBS := $(shell nproc)
# These repeat the paths of quicker tests, and would take minutes under the sanitizers.
SLOW_UNOPTIMISED := TaskByEvidence.(Counts|Rounded|ManyCodes|CodesWith)|(Shapes|Reference)/(baseline|avx512)
install = cmake/install-packages.sh $$(grep -hv '^[^a-z]' $(patsubst %,cmake/packages/%.txt,$(1)))

.PHONY: build portable demo test deb check-packages check-sources sanitize lint format packages all-packages configure

build: configure $(TABLES)/.written
	cmake --build build -j $(JOBS)

demo:
	$(call install,program)
	cmake --preset demo --log-level=WARNING
	cmake --build build -j $(JOBS) --target growmlp_cli
	build/bin/growmlp fit examples/concrete.train.csv --test examples/concrete.test.csv \
	  -o build/concrete.json

# Gathers all that bench/gpu-check needs on a machine with no network and no compiler.
portable: build
	@test -e build/lib/libgrowmlp_cuda.so || { echo "This build has no CUDA. Put nvcc on the path."; exit 1; }
	rm -rf build/portable
	cmake/portable.sh build build/portable

test: build
	$(call install,test)
	ctest --preset default -j $(JOBS)

deb: build
	cpack --config build/CPackConfig.cmake -B dist

check-packages: build
	tests/packages

check-sources: packages $(VENV)/.installed
	cmake --preset separate
	cmake --build build-separate -j $(JOBS)

sanitize: packages
	$(call install,sanitize)
	cmake --preset sanitize
	cmake --build build-sanitize -j $(JOBS) --target growmlp-tests $(addprefix fuzz-,table packed sheet date npy model checkpoint)
	ctest --test-dir build-sanitize --output-on-failure -j $(JOBS) -E '$(SLOW_UNOPTIMISED)'

lint: configure $(VENV)/.installed
	$(call install,lint)
	cmake/lint.sh

format: $(VENV)/.installed
	cmake/install-packages.sh clang-format
	cmake/lint.sh --format

packages:
	$(call install,program build)

all-packages:
	$(call install,program build test sanitize lint)

configure: packages $(VENV)/.installed
	cmake --preset $(PRESET)

$(VENV)/pyvenv.cfg:
	python3 -c 'import ensurepip' 2>/dev/null || cmake/install-packages.sh python3-venv
	python3 -m venv $(VENV)

$(VENV)/.installed: requirements-dev.txt | $(VENV)/pyvenv.cfg
	$(VENV)/bin/pip install --quiet --no-compile --disable-pip-version-check -r $<
	touch $@

$(TABLES)/.written: examples/write_tables.py $(VENV)/.installed
	$(VENV)/bin/python $< $(TABLES)
	touch $@
