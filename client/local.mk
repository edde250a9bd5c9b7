bin_PROGRAMS += bin/qwarden
bin_qwarden_SOURCES = \
	client/api.c client/api.h \
	client/brakes.c \
	client/call.c client/call.h \
	client/command.c client/command.h \
	client/csv.c client/csv.h \
	client/events.c \
	client/health.c \
	client/help.c client/help.h \
	client/history.c \
	client/http.c client/http.h \
	client/main.c \
	client/outage.c client/outage.h \
	client/print.c client/print.h \
	client/route.c client/route.h \
	client/status.c \
	client/stop.c client/stop.h \
	client/table.c client/table.h \
	client/times.c client/times.h \
	client/upcoming.c \
	client/views.c client/views.h \
	client/wait.c \
	client/watch.c client/watch.h \
	client/why.c \
	client/field.h
# Rows of the tables of flags and columns leave out the members that they do not use.
bin_qwarden_CFLAGS = $(AM_CFLAGS) -Wno-missing-field-initializers
bin_qwarden_LDADD = $(COMMON_LIBS) $(SMARTCOLS_LIBS)

EXTRA_DIST += client/python/pyproject.toml client/python/qwarden/py.typed \
	client/python/qwarden/__init__.py client/python/qwarden/client.py \
	client/python/qwarden/errors.py client/python/qwarden/reframe.py \
	client/python/qwarden/replies.py client/python/qwarden/transport.py \
	client/python/qwarden/values.py
