# A thin front for the CMake presets. CMAKE_ARGS goes to the configure step.
PRESET ?= default
JOBS ?= $(shell nproc)
BUILD = cmake --build --preset $(PRESET) --parallel $(JOBS)

.PHONY: build run test gpu-check configure clean

build: configure  ## programs in build/bin, libraries in build/lib
	$(BUILD) --target smalti_cli smalti-bench

# MATRIX reaches the shell through the environment, so that any file name is safe.
run: override export SMALTI_MATRIX := $(value MATRIX)
run: build  ## check and time the kernels on the best device; MATRIX=file.mtx uses your matrix
	@build/bin/smalti info
	@build/bin/smalti-bench --quick $${SMALTI_MATRIX:+"--"} $${SMALTI_MATRIX:+"$$SMALTI_MATRIX"}

test: configure
	$(BUILD)
	ctest --preset $(PRESET) --parallel $(JOBS)

gpu-check: configure  ## every test, compute-sanitizer and the benchmarks; fails without a GPU
	$(BUILD)
	scripts/gpu-check build

configure:
	@scripts/install-packages
	cmake --preset $(PRESET) $(CMAKE_ARGS)

clean:
	rm -rf build build-*
