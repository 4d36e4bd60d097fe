# A front for CMake that first creates the dependencies (see scripts/environment).
BUILD ?= build
PREFIX ?= /usr/local
CMAKE_FLAGS ?=
JOBS ?= $(shell nproc)

# Starts a recipe with the environment's cmake, ctest and ninja first on the PATH.
WITH_TOOLS = deps=$$(scripts/environment environment.yml) && export PATH="$$deps/bin:$$PATH" &&
WITH_ORACLE = oracle=$$(scripts/environment tests/interop/environment.yml) &&

.PHONY: all configure demo test test-interop install manifest clean

all: configure
	@$(WITH_TOOLS) cmake --build "$(BUILD)" $(if $(TARGET),--target $(TARGET))

configure:
	@$(WITH_TOOLS) wanted="$$deps $(CMAKE_FLAGS)" && \
	  if [ "$$(cat "$(BUILD)/.configured" 2>/dev/null)" != "$$wanted" ]; then \
	    cmake --fresh -B "$(BUILD)" -G Ninja -DCMAKE_PREFIX_PATH="$$deps" $(CMAKE_FLAGS) && \
	    echo "$$wanted" >"$(BUILD)/.configured"; \
	  fi

demo: configure
	@$(WITH_TOOLS) cmake --build "$(BUILD)" --target demo

test: all
	@$(WITH_TOOLS) ctest --test-dir "$(BUILD)" --output-on-failure -j $(JOBS) $(if $(ONLY),-R '$(ONLY)')

test-interop: all
	@$(WITH_ORACLE) TFOPS_BUILD="$$(realpath "$(BUILD)")" \
	  "$$oracle/bin/python" -m pytest -q tests/interop $(if $(ONLY),-k '$(ONLY)')

bench: configure
	@$(WITH_TOOLS) cmake --build "$(BUILD)" --target benchmarks
	@$(WITH_ORACLE) onnx=$$(scripts/environment bench/onnx/environment.yml) && \
	  "$$oracle/bin/python" bench/run.py --build "$(BUILD)" --onnx "$$onnx" $(ONLY)

install: configure
	@$(WITH_TOOLS) cmake --build "$(BUILD)" --target product && \
	  cmake --install "$(BUILD)" --prefix "$$(realpath -m "$(PREFIX)")"

manifest: configure
	@$(WITH_TOOLS) cmake --build "$(BUILD)" --target manifest

clean:
	rm -rf "$(BUILD)"
