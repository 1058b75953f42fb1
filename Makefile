# Each target sets up whatever it needs, in .venv and build/.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
BUILD := build/make
export PATH := $(BIN):$(PATH)

# Builds what has changed, and installs the package in place with the extras named in $(1).
install = $(BIN)/pip install --quiet --disable-pip-version-check --no-build-isolation \
	--config-settings=build-dir=$(BUILD) $(2) --editable '.$(1)'
WITH_TESTS := --config-settings=cmake.define.EPICYCLE_TESTS=ON

.PHONY: demo test lint format sanitize installed benchmark wheel clean

demo: .venv/ready
	@echo "Building epicycle; on two cores the first time takes 4 minutes, or up to 16 with nvcc"
	@nvidia-smi >/dev/null 2>&1 && export CUDAARCHS=$${CUDAARCHS:-native}; $(call install)
	@$(BIN)/python examples/demo.py

test: .venv/ready
	$(call install,[test],$(WITH_TESTS))
	$(BIN)/ctest --test-dir $(BUILD) --output-on-failure
	$(BIN)/pytest --numprocesses=auto --maxprocesses=8 -m "not greedy"
	$(BIN)/pytest -m greedy

lint: .venv/ready
	$(call install,[lint],$(WITH_TESTS))
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(NATIVE_SOURCES)
	.ci/tidy $(NATIVE_SOURCES)

format:
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(NATIVE_SOURCES)

DEVICES = cpu $(shell nvidia-smi >/dev/null 2>&1 && echo gpu)
benchmark: .venv/ready
	$(call install,[benchmark],$(WITH_TESTS))
	set -e; for script in lomb_scargle folding choosing; do $(BIN)/python benchmarks/$$script.py; done
	set -e; for script in sizes ffts nuffts imaging kernels; do for device in $(DEVICES); do \
		$(BIN)/python benchmarks/$$script.py $$device; done; done
	set -e; for device in $(DEVICES); do \
		$(BIN)/python benchmarks/methods.py $$device $(BUILD)/epicycle_benchmark; done
	$(BIN)/python benchmarks/survey.py 5000
	$(BIN)/python benchmarks/engines.py docs/engines.png
	$(BIN)/python examples/plot_star.py docs/star.png

# The C++ tests without the GPU code. SANITIZERS=thread is the other choice.
SANITIZERS ?= address,undefined
sanitize: .venv/ready
	$(BIN)/cmake -G Ninja -B build/$(SANITIZERS) -DEPICYCLE_CUDA=OFF -DEPICYCLE_TESTS=ON \
		-DCMAKE_BUILD_TYPE=None $(CMAKE_ARGS) \
		-DCMAKE_CXX_FLAGS="-O1 -g1 -fsanitize=$(SANITIZERS) -fno-sanitize-recover=all"
	$(BIN)/cmake --build build/$(SANITIZERS) --target epicycle_tests
	build/$(SANITIZERS)/tests/cpp/epicycle_tests --gtest_brief=1

# Packs what `make test` has built, and tries that wheel outside the checkout.
installed: .venv/ready
	rm -rf build/wheel
	$(BIN)/pip wheel --quiet --disable-pip-version-check --no-build-isolation --no-deps \
		--config-settings=build-dir=$(BUILD) --wheel-dir build/wheel .
	.ci/installed build/wheel/*.whl

# The sdist, and from it a wheel for every family of GPU that nvcc knows.
wheel: .venv/ready
	$(BIN)/pip install --quiet --disable-pip-version-check build
	CUDAARCHS=all-major $(BIN)/python -m build

clean:
	rm -rf .venv build dist

NATIVE_SOURCES = $(shell find include src python tests examples benchmarks \
	-name '*.[ch]pp' -o -name '*.cu' -o -name '*.cuh')

.venv/ready:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check \
		'cmake>=3.25' ninja 'scikit-build-core>=0.11' 'nanobind>=2.9'
	touch $@
