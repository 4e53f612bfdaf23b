# The benchmark: see docs/performance.md. Set SITE to a folder to keep the generated site there and use it again.
JOBS ?= 1000000
DAYS ?= 90
PARTS ?= site dump archives cpus shapes
SITE ?=
CACHE ?= 0

bench: $(BUILD)/gpuledger $(BUILD)/bench-site
	python3 -B scripts/bench/bench.py --build $(BUILD) --jobs $(JOBS) --days $(DAYS) --cache $(CACHE) \
		$(if $(SITE),--keep '$(SITE)') $(PARTS)

$(BUILD)/bench-site: $(wildcard scripts/bench/*.[ch])
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) $(LIBRARIES)

.PHONY: bench
