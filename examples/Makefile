# Builds the examples into $(BUILD). docs/c.md says what each one shows.
BUILD ?= build
PYTHON ?= python
ARM_CC ?= arm-linux-gnueabihf-gcc
EIGEN ?= /usr/include/eigen3

# Where `dtypeproof init c` takes its copy of the header from.
INCLUDE = -I../conformance/dtype_conformance/c
SHARED = -O2 -shared -fPIC $(INCLUDE)
TINY = tiny_tensor/tiny.c tiny_tensor/shim.c
$(shell mkdir -p $(BUILD))

.PHONY: all tiny mshadow eigen node arm
all: tiny mshadow eigen node arm
tiny: $(BUILD)/libtiny.so
mshadow: $(BUILD)/libmshadow.so
eigen: $(BUILD)/libeigen.so
node: $(BUILD)/node/adapter.mjs
arm: $(BUILD)/libwraps.so $(BUILD)/wraps-arm $(BUILD)/tiny-arm

$(BUILD)/libtiny.so: $(TINY)
	$(CC) -std=c99 $(SHARED) $^ -lm -o $@

$(BUILD)/mxnet/include:
	$(PYTHON) -m pip install --quiet --no-deps --no-compile --target $(BUILD) mxnet==1.9.1

# The header reads a float through a pointer to uint16_t.
$(BUILD)/libmshadow.so: mshadow/shim.cpp | $(BUILD)/mxnet/include
	$(CXX) -std=c++17 $(SHARED) -fno-strict-aliasing -DMSHADOW_STAND_ALONE=1 -DMSHADOW_USE_F16C=0 \
		-isystem $| $< -o $@

$(BUILD)/libeigen.so: eigen/shim.cpp
	$(CXX) -std=c++17 $(SHARED) -isystem $(EIGEN) $< -o $@

$(BUILD)/node/adapter.mjs: node_float16/adapter.mjs node_float16/package.json
	mkdir -p $(@D)
	cp node_float16/package.json $(@D)
	cd $(@D) && npm install --no-audit --no-fund
	cp $< $@

$(BUILD)/libwraps.so: arm_selftest/shim.c
	$(CC) -std=c99 $(SHARED) $< -o $@

$(BUILD)/selftest.c:
	$(PYTHON) -m dtypeproof export --profile odt --c $@

$(BUILD)/wraps-arm: $(BUILD)/selftest.c arm_selftest/shim.c
$(BUILD)/tiny-arm: $(BUILD)/selftest.c $(TINY)
$(BUILD)/%-arm:
	$(ARM_CC) -std=c99 -Os -static -Dexit=dtp_selftest_exit $(INCLUDE) $^ -lm -o $@
