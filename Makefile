# Each target installs what it lacks. The build itself is CMake's.
PRESET ?= default
CUDA = OFF
VENV := build/venv
TABLES := build/tables
PLATFORMS := build-platforms
TOOLS := $(PLATFORMS)/tools
JOBS := $(shell nproc)
# These repeat the paths of quicker tests, and would take minutes under the sanitizers.
SLOW_UNOPTIMISED := TaskByEvidence.(Counts|Rounded|ManyCodes|CodesWith)|(Shapes|Reference)/(baseline|avx512)
install = cmake/install-packages.sh $$(grep -hv '^[^a-z]' $(patsubst %,cmake/packages/%.txt,$(1)))

.PHONY: build portable demo test deb wheel zip check-packages check-platforms check-sources sanitize lint format packages all-packages configure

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

# With CUDA=ON, cuBLAS and cuSOLVER stay outside the wheel.
wheel: $(TOOLS)/.installed $(PLATFORMS)/linux-libraries/.built
	rm -f $(PLATFORMS)/*.whl dist/*.whl
	GROWMLP_LIBRARIES=$(CURDIR)/$(PLATFORMS)/linux-libraries $(TOOLS)/bin/pip wheel --quiet --no-deps \
	  --config-settings build-dir=$(PLATFORMS)/wheel --config-settings cmake.define.GROWMLP_CUDA=$(CUDA) \
	  --wheel-dir $(PLATFORMS) .
	PATH="$(CURDIR)/$(TOOLS)/bin:$$PATH" auditwheel repair --exclude 'libcu*' --wheel-dir dist $(PLATFORMS)/*.whl

zip: $(PLATFORMS)/windows-libraries/.built $(PLATFORMS)/headers/.installed
	cmake --preset windows
	cmake --build $(PLATFORMS)/windows -j $(JOBS) --target growmlp_cli growmlp_shared
	cd $(PLATFORMS)/windows && cpack && mkdir -p $(CURDIR)/dist && cp *.zip $(CURDIR)/dist

check-packages: build wheel
	tests/packages

check-platforms: build zip $(PLATFORMS)/arm-root/.fetched $(PLATFORMS)/linux-libraries/.built $(TOOLS)/.installed
	$(call install,platforms)
	cmake --build $(PLATFORMS)/windows -j $(JOBS)
	cmake --preset arm
	cmake --build $(PLATFORMS)/arm -j $(JOBS)
	cmake --preset macos
	cmake --build $(PLATFORMS)/macos -j $(JOBS) --target growmlp_commands
	test -x $(PLATFORMS)/actionlint/bin/actionlint || micromamba create -qy -p $(CURDIR)/$(PLATFORMS)/actionlint -c conda-forge actionlint
	cd tests && ../$(VENV)/bin/python -m pytest -q -p no:cacheprovider platforms/check_*.py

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

$(TOOLS)/.installed: cmake/platforms/requirements.txt | $(VENV)/pyvenv.cfg
	python3 -m venv $(TOOLS)
	$(TOOLS)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

$(PLATFORMS)/headers/.installed: | $(TOOLS)/.installed
	$(TOOLS)/bin/pip install --quiet --no-deps --target $(@D) 'cmeel-eigen<4' cmeel-fmt nlohmann-json
	touch $@

$(PLATFORMS)/sources/.fetched:
	cmake/install-packages.sh dpkg-dev
	cmake/platforms/fetch.sh sources $(@D)

$(PLATFORMS)/arm-root/.fetched:
	cmake/platforms/fetch.sh arm $(@D)

$(PLATFORMS)/%-libraries/.built: cmake/platforms/libraries/CMakeLists.txt $(PLATFORMS)/sources/.fetched
	$(call install,program $*)
	cmake -G Ninja -S $(<D) -B $(@D) -DSOURCES=$(CURDIR)/$(PLATFORMS)/sources --log-level=WARNING \
	  $(addprefix --toolchain $(CURDIR)/,$(wildcard cmake/platforms/$*.cmake))
	cmake --build $(@D)
	touch $@

$(TABLES)/.written: examples/write_tables.py $(VENV)/.installed
	$(VENV)/bin/python $< $(TABLES)
	touch $@
