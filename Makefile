VERSION := 0.2.0
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g -fno-plt

PACKAGES := gio-2.0 libmariadb sqlite3 yaml-0.1 jansson smartcols zlib libarchive
ifeq ($(shell pkg-config --exists xlsxwriter && echo found),found)
PACKAGES += xlsxwriter
FEATURES := -DHAVE_XLSXWRITER
endif

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wwrite-strings -Wvla -Wundef
# Pinned, so that a call newer than RHEL 8's GLib is a warning on every machine.
GLIB_API := -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_56 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_56
COMPILE_FLAGS := -std=c11 -D_GNU_SOURCE -DGPULEDGER_VERSION=\"$(VERSION)\" $(FEATURES) $(GLIB_API) -Isrc -I$(BUILD) \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
LIBRARIES := $(shell pkg-config --libs $(PACKAGES)) -lcsv -lm

SOURCES := $(filter-out src/cli/main.c,$(wildcard src/*/*.c src/*/*/*.c))
TEXTS := $(sort $(wildcard sql/*.sql sql/*/*.sql src/format/*.css))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o
GENERATED := $(BUILD)/embedded.h
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*/test_*.c))
TEST_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))

all: $(BUILD)/gpuledger
unit-tests: $(UNIT_TESTS)
generated: $(GENERATED)

$(BUILD)/gpuledger: $(BUILD)/src/cli/main.o $(BUILD)/libgpuledger.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/libgpuledger.a: $(OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/src/%.o: src/%.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/tests/%.o: tests/%.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) -Itests -Wall $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(UNIT_TESTS): %: %.o $(TEST_SUPPORT) $(BUILD)/libgpuledger.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES) $(shell pkg-config --libs cmocka)

$(BUILD)/embedded.c: $(TEXTS) $(BUILD)/embedded.h scripts/make/embed.awk
	awk -f scripts/make/embed.awk $(TEXTS) >$@

$(BUILD)/embedded.o: $(BUILD)/embedded.c
	$(CC) $(CFLAGS) -c -o $@ $<

# Replaced only when a name changes, since most objects depend on it.
$(BUILD)/embedded.h: FORCE
	@mkdir -p $(@D)
	@awk -v header=1 -f scripts/make/embed.awk $(TEXTS) >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

print-compile-flags:
	@echo '$(COMPILE_FLAGS) -Itests'

clean:
	rm -rf $(BUILD)

.PHONY: all unit-tests generated print-compile-flags clean FORCE
.DELETE_ON_ERROR:

# Installing, packaging, fuzzing and the benchmark.
include $(wildcard scripts/make/*.mk)
-include $(OBJECTS:.o=.d) $(BUILD)/src/cli/main.d $(UNIT_TESTS:=.d) $(TEST_SUPPORT:.o=.d)
