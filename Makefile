# Each target installs what it lacks. The build itself is CMake's.
PRESET ?= default
VENV := build/venv
TABLES := build/tables
JOBS := $(shell nproc)

.PHONY: build portable demo test deb check-packages sanitize lint format packages configure

build: configure $(TABLES)/.written
	cmake --build build -j $(JOBS)

demo: configure $(TABLES)/.written
	cmake --build build -j $(JOBS) --target growmlp_cli
	build/bin/growmlp fit $(TABLES)/digits.train.csv --task classify \
	  --test $(TABLES)/digits.test.csv -o build/digits.json

# Adds the libraries that a machine with no network may lack, so that build/ can be copied to it.
portable: build
	ldd build/bin/* | awk '/lib(fmt|csv|benchmark|gomp)/ {print $$3}' | grep -v "^$(CURDIR)" | sort -u | xargs -r cp -t build/lib

test: build
	ctest --preset default -j $(JOBS)

deb: build
	cpack --config build/CPackConfig.cmake -B dist

check-packages: build
	tests/packages

sanitize: packages
	cmake/install-packages.sh clang libclang-rt-dev libomp-dev
	cmake --preset sanitize
	cmake --build build-sanitize -j $(JOBS) --target growmlp-tests $(addprefix fuzz-,csv npy model checkpoint)
	OMP_WAIT_POLICY=passive ctest --test-dir build-sanitize --output-on-failure -j $(JOBS)

lint: configure $(VENV)/.installed
	cmake/install-packages.sh clang-format clang-tidy
	cmake/lint.sh

format: $(VENV)/.installed
	cmake/install-packages.sh clang-format
	cmake/lint.sh --format

packages:
	cmake/install-packages.sh $$(grep -v '^#' cmake/debian-packages.txt)

configure: packages $(VENV)/.installed
	cmake --preset $(PRESET)

$(VENV)/.installed: requirements-dev.txt
	python3 -c 'import ensurepip' 2>/dev/null || cmake/install-packages.sh python3-venv
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

$(TABLES)/.written: examples/write_tables.py $(VENV)/.installed
	$(VENV)/bin/python $< $(TABLES)
	touch $@
