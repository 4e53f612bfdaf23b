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

# rpmbuild compiles afresh, with the distribution's flags, so this make's own settings are kept from it.
RPM_SOURCES := Makefile README.md CHANGELOG.md config docs scripts sql src
rpm:
	rm -rf $(BUILD)/rpm && mkdir -p $(BUILD)/rpm/SOURCES
	tar -czf $(BUILD)/rpm/SOURCES/gpuledger-$(VERSION).tar.gz --transform 's,^,gpuledger-$(VERSION)/,' \
		--exclude=__pycache__ $(RPM_SOURCES)
	sed -e "s/@VERSION@/$(VERSION)/; s/@DATE@/$$(LC_ALL=C date '+%a %b %d %Y')/" \
		-e "s|@MAINTAINER@|$(subst &,\&,$(MAINTAINER))|" scripts/rpm/gpuledger.spec >$(BUILD)/rpm/gpuledger.spec
	env -u BUILD -u MAKEFLAGS rpmbuild -ba --define '_topdir $(abspath $(BUILD))/rpm' --define "packager $(MAINTAINER)" \
		$(RPMBUILD_FLAGS) $(BUILD)/rpm/gpuledger.spec
	cp $(BUILD)/rpm/SRPMS/*.rpm $(BUILD)/rpm/RPMS/*/gpuledger-$(VERSION)-*.rpm $(BUILD)

.PHONY: install uninstall deb rpm
