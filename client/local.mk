noinst_LIBRARIES += client/libclient.a
client_libclient_a_SOURCES = \
	client/api.c client/api.h \
	client/brakes.c \
	client/call.c client/call.h \
	client/command.c client/command.h \
	client/complete.c client/complete.h \
	client/credential.c client/credential.h \
	client/csv.c client/csv.h \
	client/doctor.c \
	client/events.c \
	client/field.h \
	client/health.c \
	client/help.c client/help.h \
	client/history.c \
	client/http.c client/http.h \
	client/outage.c client/outage.h \
	client/print.c client/print.h \
	client/route.c client/route.h \
	client/rows.c client/rows.h \
	client/status.c \
	client/stop.c client/stop.h \
	client/table.c client/table.h \
	client/times.c client/times.h \
	client/upcoming.c \
	client/views.c client/views.h \
	client/wait.c \
	client/watch.c client/watch.h \
	client/why.c
# Rows of the tables of flags and columns leave out the members that they do not use.
client_libclient_a_CFLAGS = $(AM_CFLAGS) -Wno-missing-field-initializers
CLIENT_LIBS = client/libclient.a $(COMMON_LIBS) $(MUNGE_LIBS)

include client/insight.mk
include client/running.mk

bin_PROGRAMS += bin/qwarden
bin_qwarden_SOURCES = client/main.c
bin_qwarden_LDADD = $(CLIENT_LIBS)

noinst_PROGRAMS += client/manual
client_manual_SOURCES = client/manual.c
client_manual_LDADD = $(CLIENT_LIBS)

nodist_man1_MANS = man/qwarden.1
man/qwarden.1: client/manual$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) man && client/manual$(EXEEXT) > $@.new && mv $@.new $@

completiondir = $(datadir)/bash-completion/completions
nodist_completion_DATA = client/completion/qwarden
client/completion/qwarden: client/qwarden.bash
	$(AM_V_GEN)$(MKDIR_P) client/completion && cp -f $(srcdir)/client/qwarden.bash $@

CLEANFILES += man/qwarden.1 client/completion/qwarden
EXTRA_DIST += client/qwarden.bash schema/openapi.yaml

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/times.test
TESTS += tests/unit/times.test
tests_unit_times_test_SOURCES = tests/unit/times.c
tests_unit_times_test_LDADD = $(CLIENT_LIBS) $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/rows.test
TESTS += tests/unit/rows.test
tests_unit_rows_test_SOURCES = tests/unit/rows.c
tests_unit_rows_test_LDADD = $(CLIENT_LIBS) $(CMOCKA_LIBS)
endif

EXTRA_DIST += client/python/pyproject.toml client/python/qwarden/py.typed \
	client/python/qwarden/__init__.py client/python/qwarden/client.py \
	client/python/qwarden/errors.py client/python/qwarden/reframe.py \
	client/python/qwarden/replies.py client/python/qwarden/transport.py \
	client/python/qwarden/server.py client/python/qwarden/values.py
