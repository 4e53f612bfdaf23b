# `make fuzz` runs each libFuzzer target in tests/fuzz for FUZZ_SECONDS; `make fuzz-NAME` runs one. It needs clang.
# An input that fails is saved as build/fuzz/found/NAME-*, and `build/fuzz/tests/fuzz/fuzz_NAME FILE` replays it.
FUZZ_SECONDS ?= 300
FUZZ_BUILD := build/fuzz
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all \
	-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
FUZZ_SOURCES := $(wildcard src/base/*.c src/model/*.c src/slurm/*.c src/slurm/*/*.c) \
	$(patsubst %,src/source/dump/dump_%.c,input parser row) \
	$(patsubst %,src/config/%.c,billing_csv sheet sheet_notation trusted_file yaml_file yaml_value)
FUZZ_PROGRAMS := $(FUZZ_NAMES:%=$(BUILD)/tests/fuzz/fuzz_%)

fuzz: $(FUZZ_NAMES:%=fuzz-%)

fuzz-programs:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(FUZZ_CFLAGS)' $(FUZZ_NAMES:%=$(FUZZ_BUILD)/tests/fuzz/fuzz_%)

$(FUZZ_PROGRAMS): %: %.o $(FUZZ_SOURCES:%.c=$(BUILD)/%.o)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBRARIES)

# -fork starts a fresh process now and then, which frees the names that the parsers intern. Leaks are left to
# scripts/test, because GLib abandons its table of interned strings, on purpose, each time that it grows.
$(FUZZ_NAMES:%=fuzz-%): fuzz-%: fuzz-programs
	mkdir -p $(FUZZ_BUILD)/corpus/$* $(FUZZ_BUILD)/found
	ASAN_OPTIONS=detect_leaks=0 G_SLICE=always-malloc G_DEBUG=fatal-criticals $(FUZZ_BUILD)/tests/fuzz/fuzz_$* \
		-fork=1 -ignore_ooms=0 -ignore_timeouts=0 -timeout=10 -max_len=16384 -max_total_time=$(FUZZ_SECONDS) \
		-artifact_prefix=$(FUZZ_BUILD)/found/$*- $(FUZZ_BUILD)/corpus/$* tests/fuzz/seeds/$*

.PHONY: fuzz fuzz-programs $(FUZZ_NAMES:%=fuzz-%)
-include $(FUZZ_PROGRAMS:=.d)
