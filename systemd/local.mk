nodist_systemdsystemunit_DATA = systemd/qwarden.service
nodist_systemduserunit_DATA = systemd/user/qwarden.service
dist_sysusers_DATA = systemd/qwarden.conf
dist_pkgdata_DATA = systemd/alerts.yml systemd/qwarden.yaml

# These are made from FILE.in, with the installation's paths filled in.
FILLED = systemd/qwarden.service systemd/user/qwarden.service man/qwardend.8 man/qwarden.yaml.5
$(FILLED): %: %.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's|[@]bindir@|$(bindir)|g' \
	    -e 's|[@]sysconfdir@|$(sysconfdir)|g' -e 's|[@]pkglibexecdir@|$(pkglibexecdir)|g' \
	    -e 's|[@]docdir@|$(docdir)|g' -e 's|[@]VERSION@|$(VERSION)|g' $< >$@.new && mv $@.new $@
CLEANFILES += $(FILLED)

# A site's own configuration is neither replaced nor removed.
site_config = $(DESTDIR)$(sysconfdir)/qwarden/qwarden.yaml
install-exec-local:
	$(MKDIR_P) "$(DESTDIR)$(sysconfdir)/qwarden"
	test -e "$(site_config)" || $(INSTALL_DATA) $(srcdir)/systemd/qwarden.yaml "$(site_config)"
uninstall-local:
	! cmp -s $(srcdir)/systemd/qwarden.yaml "$(site_config)" || rm "$(site_config)"

dist_doc_DATA = $(wildcard $(top_srcdir)/docs/*.md)

EXTRA_DIST += systemd/qwarden.service.in systemd/user/qwarden.service.in qwarden.spec \
	debian/changelog debian/control debian/copyright debian/python3-qwarden.install \
	debian/qwarden-client.install debian/qwarden.install debian/qwarden.postinst \
	debian/qwarden.postrm debian/rules debian/source/format
