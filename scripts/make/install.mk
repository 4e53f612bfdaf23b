BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
MAINTAINER ?= gpuledger <root@localhost>

EXAMPLES := config/gpuledger.yaml config/gpuledger.cron config/grafana/dashboard.json config/prometheus/alerts.yml
MANUAL := $(wildcard README.md CHANGELOG.md docs/*.md docs/*/*.md docs/*.png)

install: $(BUILD)/gpuledger
	install -D -m 755 $< "$(DESTDIR)$(BINDIR)/gpuledger"
	install -D -m 644 docs/man/gpuledger.1 "$(DESTDIR)$(DATADIR)/man/man1/gpuledger.1"
	install -D -m 644 docs/man/gpuledger.yaml.5 "$(DESTDIR)$(DATADIR)/man/man5/gpuledger.yaml.5"
	install -D -m 644 config/completion.bash "$(DESTDIR)$(DATADIR)/bash-completion/completions/gpuledger"
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/gpuledger" $(EXAMPLES)
	for page in $(MANUAL); do install -D -m 644 $$page "$(DESTDIR)$(DATADIR)/doc/gpuledger/$$page" || exit; done
	install -D -m 644 -t "$(DESTDIR)$(UNITDIR)" config/systemd/gpuledger.service config/systemd/gpuledger.timer
	sed -i 's|^ExecStart=/usr/bin/|ExecStart=$(BINDIR)/|' "$(DESTDIR)$(UNITDIR)/gpuledger.service"
	sed -i 's|^PATH=.*|PATH=$(BINDIR):/usr/bin:/bin|' "$(DESTDIR)$(DATADIR)/gpuledger/gpuledger.cron"

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/gpuledger" "$(DESTDIR)$(DATADIR)/bash-completion/completions/gpuledger" \
		"$(DESTDIR)$(DATADIR)/man/man1/gpuledger.1" "$(DESTDIR)$(DATADIR)/man/man5/gpuledger.yaml.5" \
		"$(DESTDIR)$(UNITDIR)/gpuledger.service" "$(DESTDIR)$(UNITDIR)/gpuledger.timer"
	rm -rf "$(DESTDIR)$(DATADIR)/gpuledger" "$(DESTDIR)$(DATADIR)/doc/gpuledger"

deb: $(BUILD)/gpuledger
	rm -rf $(BUILD)/deb
	$(MAKE) --old-file=$< install PREFIX=/usr UNITDIR=/lib/systemd/system DESTDIR=$(BUILD)/deb/debian/gpuledger
	scripts/deb/pack $(BUILD)/deb $(VERSION) "$(MAINTAINER)" $(BUILD)

.PHONY: install uninstall deb
