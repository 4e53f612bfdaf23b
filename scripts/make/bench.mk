# The benchmark: see docs/performance.md. Set SITE to a folder to keep the generated site there and use it again.
JOBS ?= 1000000
DAYS ?= 90
JSON_JOBS ?= 100000
PARTS ?= site quiet dump archives sacct cpus charging shapes questions explain memory
SITE ?=
CACHE ?= 0

bench: $(BUILD)/gpuledger $(BUILD)/bench-site $(BUILD)/bench-json
	python3 -B scripts/bench/bench.py --build $(BUILD) --jobs $(JOBS) --days $(DAYS) --cache $(CACHE) \
		--json-jobs $(JSON_JOBS) $(if $(SITE),--keep '$(SITE)') $(PARTS)

$(BUILD)/bench-site: $(wildcard scripts/bench/*.[ch])
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) $(LIBRARIES)

$(BUILD)/bench-json: scripts/bench/json/parse.c
	$(CC) $(COMPILE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

.PHONY: bench
