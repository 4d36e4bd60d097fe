# A front for CMake that first creates the dependencies (see scripts/environment).
BUILD ?= build
PREFIX ?= /usr/local
PACKAGES ?= $(BUILD)/packages
MODELS ?= $(BUILD)/models
CMAKE_FLAGS ?=
JOBS ?= $(shell nproc)

# ENGINE=pip builds on the TensorFlow that PYTHON has, and not on conda-forge's.
ENGINE =
PYTHON ?= python3
ifeq ($(ENGINE),pip)
  ENGINE_FLAGS := -DTensorFlow_PYTHON=$(or $(shell command -v $(PYTHON)),$(PYTHON))
else ifneq ($(ENGINE),)
  $(error ENGINE is pip or nothing, not '$(ENGINE)'. See docs/engines.md)
endif

# Starts a recipe with the environment's cmake, ctest and ninja first on the PATH.
WITH_TOOLS = deps=$$(scripts/environment environment.yml) && export PATH="$$deps/bin:$$PATH" &&
WITH_ORACLE = oracle=$$(scripts/environment tests/interop/environment.yml) &&

.PHONY: all configure product demo test test-interop test-models test-release test-targets \
  test-outside test-engines test-faults test-fuzz test-gradients test-package test-sweep bench \
  test-serve figures install bundle package manifest docs test-docs clean

all: configure
	@$(WITH_TOOLS) cmake --build "$(BUILD)" $(if $(TARGET),--target $(TARGET))

configure:
	@$(WITH_TOOLS) wanted="$$deps $(strip $(ENGINE_FLAGS) $(CMAKE_FLAGS))" && \
	  if [ "$$(cat "$(BUILD)/.configured" 2>/dev/null)" != "$$wanted" ]; then \
	    cmake --fresh -B "$(BUILD)" -G Ninja -DCMAKE_PREFIX_PATH="$$deps" $(ENGINE_FLAGS) \
	      $(CMAKE_FLAGS) && \
	    echo "$$wanted" >"$(BUILD)/.configured"; \
	  fi

# What is installed, without the tests and examples.
product: configure
	@$(WITH_TOOLS) cmake --build "$(BUILD)" --target product

demo: configure
	@$(WITH_TOOLS) cmake --build "$(BUILD)" --target demo

test: all
	@$(WITH_TOOLS) ctest --test-dir "$(BUILD)" --output-on-failure -j $(JOBS) $(if $(ONLY),-R '$(ONLY)')

# 10,000 failed writes, syncs, renames and closes. `make test` runs about 300.
test-faults:
	@FAULTS=10000 $(MAKE) --no-print-directory test TARGET=base_fault_test ONLY=base/fault_test

# libFuzzer on each parser of arrays and weights, for FUZZ_SECONDS each. It needs clang.
FUZZ_SECONDS ?= 60
test-fuzz:
	@CC=clang $(MAKE) --no-print-directory all BUILD="$(BUILD)-fuzz" \
	  TARGET="io_npy_fuzz weights_file_fuzz weights_axes_fuzz weights_file_test" \
	  CMAKE_FLAGS="-DCMAKE_BUILD_TYPE=Debug -DTFOPS_SANITIZE=address,undefined,fuzzer-no-link"
	sh tests/weights/fuzz.sh "$(BUILD)-fuzz" $(FUZZ_SECONDS)

test-interop: all
	@$(WITH_ORACLE) TFOPS_BUILD="$$(realpath "$(BUILD)")" \
	  "$$oracle/bin/python" -m pytest -q tests/interop $(if $(ONLY),-k '$(ONLY)')

# Every gradient case with each size 0 and 1 in turn, on both of the engine's sets of kernels.
test-gradients: configure
	@$(WITH_TOOLS) cmake --build "$(BUILD)" --target grad_small_sizes_test
	@for onednn in 0 1; do \
	  MALLOC_PERTURB_=165 TF_ENABLE_ONEDNN_OPTS=$$onednn TF_CPP_MIN_LOG_LEVEL=3 \
	    "$(BUILD)/tests/grad/small_sizes_test" "$(ONLY)" || exit; \
	done

# The library against the last release, which comes from git. It needs libabigail.
test-release: product
	@$(WITH_TOOLS) $(WITH_ORACLE) TFOPS_BUILD="$$(realpath "$(BUILD)")" TFOPS_DEPENDENCIES="$$deps" \
	  "$$oracle/bin/python" -m pytest -q tests/release $(if $(ONLY),-k '$(ONLY)')

# Whole networks, frozen and compiled. It downloads four, and keeps its exports in MODELS.
test-models: product
	@$(WITH_TOOLS) cmake --build "$(BUILD)" --target gpt2 weights_driver
	@$(WITH_ORACLE) TFOPS_BUILD="$$(realpath "$(BUILD)")" TFOPS_MODELS="$$(realpath -m "$(MODELS)")" \
	  "$$oracle/bin/python" -m pytest -q tests/models $(if $(ONLY),-k '$(ONLY)')

# Every model under FOLDER, through the command and in a Python session.
test-outside: product
	@[ -d "$(FOLDER)" ] || { echo "usage: make test-outside FOLDER=a/folder/of/models" >&2; exit 2; }
	@$(WITH_ORACLE) TFOPS_BUILD="$$(realpath "$(BUILD)")" TFOPS_OUTSIDE="$$(realpath "$(FOLDER)")" \
	  "$$oracle/bin/python" -m pytest -q -rs tests/interop/command_outside_test.py \
	  $(if $(ONLY),-k '$(ONLY)')

# Seeded slips in a valid call of each op, with the engine's two sets of kernels. It takes minutes.
SEED ?= $(shell date +%j)
test-sweep: configure
	@$(WITH_TOOLS) cmake --build "$(BUILD)" --target sweep_sweep
	set -f; for onednn in 0 1; do \
	  TF_ENABLE_ONEDNN_OPTS=$$onednn "$(BUILD)/tests/sweep/sweep" -k $(ONLY) || failed=1; \
	  TF_ENABLE_ONEDNN_OPTS=$$onednn "$(BUILD)/tests/sweep/sweep" -s $(SEED) $(ONLY) || failed=1; \
	done; exit $${failed:-0}

# examples/serve under wrk, through 100 reloads of which some are bad.
test-serve: configure
	@command -v wrk >/dev/null || { echo "test-serve needs wrk" >&2; exit 1; }
	@$(WITH_TOOLS) cmake --build "$(BUILD)" --target serve_reloads
	TF_CPP_MIN_LOG_LEVEL=2 "$(BUILD)/tests/serve/reloads"

# One compiled model on aarch64, WebAssembly and Windows. The script names the Debian packages.
test-targets: configure
	@$(WITH_TOOLS) cmake --build "$(BUILD)" --target compile_every_step_driver
	sh tests/compile/targets/run.sh "$(BUILD)/tests/compile/every_step_driver" \
	  $(or $(ONLY),native clang aarch64 wasm windows)

# The C tests on each engine, and then models from Google's TensorFlow on all of those builds.
WITH_GOOGLE = google=$$(scripts/environment tests/engines/google-2.21.yml) &&
ENGINE_BUILDS = $(BUILD)-2.18 $(BUILD) $(BUILD)-2.21
test-engines:
	@root=$$(scripts/environment tests/engines/engine-2.18.yml) && $(MAKE) test ENGINE= \
	  BUILD="$(BUILD)-2.18" CMAKE_FLAGS="$(CMAKE_FLAGS) -DTensorFlow_ROOT=$$root"
	@$(MAKE) test ENGINE=
	@$(WITH_GOOGLE) $(MAKE) test ENGINE=pip PYTHON="$$google/bin/python" BUILD="$(BUILD)-2.21"
	@$(WITH_TOOLS) $(WITH_GOOGLE) TFOPS_BUILDS="$(ENGINE_BUILDS)" TFOPS_DEPENDENCIES="$$deps" \
	  "$$google/bin/python" -m pytest -q tests/engines

test-package:
	sh tests/package/outside.sh fetch
	sh tests/package/outside.sh conda

# Only the set-up has a network. AGAINST=DIR enters another build folder of tfops as a peer.
BENCH = "$$oracle/bin/python" bench/run.py --build "$(BUILD)" --models "$(MODELS)" \
  $(if $(AGAINST),--against "$(AGAINST)") $(ONLY)
bench: configure
	@$(WITH_TOOLS) cmake --build "$(BUILD)" --target benchmarks
	@$(WITH_ORACLE) $(BENCH) --set-up && unshare --map-root-user --net $(BENCH)

figures:
	@$(WITH_ORACLE) "$$oracle/bin/python" bench/figures.py "$(BUILD)/bench/results.json"

install: product
	@$(WITH_TOOLS) cmake --install "$(BUILD)" --prefix "$$(realpath -m "$(PREFIX)")"

# PROGRAM with the libraries that it needs, in a folder that runs elsewhere: docs/shipping.md.
DESTINATION ?= $(BUILD)/$(notdir $(PROGRAM))-bundle
as_list = $(subst $() ,;,$(strip $(1)))
bundle:
	$(if $(PROGRAM),,$(error Name the program, as in: make bundle PROGRAM=path/to/app))
	@$(WITH_TOOLS) cmake -DPROGRAM="$(PROGRAM)" -DDESTINATION="$(DESTINATION)" \
	  -DFILES="$(call as_list,$(FILES))" -DLIBRARIES="$(call as_list,$(LIBRARIES))" \
	  -P cmake/shipping/Bundle.cmake

# The solver would match this CPU by its model's name, which fails for some, so it is given a level.
package:
	@tools=$$(scripts/environment packaging/environment.yml) && \
	  CONDA_OVERRIDE_ARCHSPEC=x86_64_v3 "$$tools/bin/rattler-build" build \
	  --recipe packaging/recipe.yaml --channel conda-forge --output-dir "$(PACKAGES)"

manifest: configure
	@$(WITH_TOOLS) cmake --build "$(BUILD)" --target manifest

# The manual and the reference as a static site.
docs: configure
	@$(WITH_TOOLS) cmake --build "$(BUILD)" --target site_facts
	@tools=$$(scripts/environment site/environment.yml) && build=$$(realpath "$(BUILD)") && \
	  TFOPS_BUILD="$$build" TF_CPP_MIN_LOG_LEVEL=2 "$$tools/bin/python" -m mkdocs build \
	  --config-file site/mkdocs.yml --site-dir "$$build/docs" && echo "Open $$build/docs/index.html"

test-docs: docs
	@tools=$$(scripts/environment site/environment.yml) && TFOPS_BUILD="$$(realpath "$(BUILD)")" \
	  "$$tools/bin/python" tests/site/site_test.py

clean:
	rm -rf "$(BUILD)"
