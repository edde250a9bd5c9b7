# libcore is all that runs on virtual time too; the rest of the daemon is its world.
noinst_LIBRARIES += daemon/libcore.a
daemon_libcore_a_SOURCES = \
	daemon/base/child.c daemon/base/child.h \
	daemon/base/files.c daemon/base/files.h \
	daemon/base/log.c daemon/base/log.h \
	daemon/base/loop.c daemon/base/loop.h \
	daemon/base/workers.c daemon/base/workers.h \
	daemon/config/clusters.c \
	daemon/config/config.c daemon/config/config.h \
	daemon/config/nodes.c \
	daemon/config/policies.c \
	daemon/config/settings.c daemon/config/settings.h \
	daemon/config/tree.c daemon/config/tree.h \
	daemon/engine/absent.c daemon/engine/absent.h \
	daemon/engine/act.c daemon/engine/act.h \
	daemon/engine/answer.c daemon/engine/answer.h \
	daemon/engine/breaker.c daemon/engine/breaker.h \
	daemon/engine/cluster.c daemon/engine/cluster.h \
	daemon/engine/cycle.c daemon/engine/cycle.h \
	daemon/engine/docket.c daemon/engine/docket.h \
	daemon/engine/engine.c daemon/engine/engine.h \
	daemon/engine/explain.c daemon/engine/explain.h \
	daemon/engine/gate.c daemon/engine/gate.h \
	daemon/engine/intent.c daemon/engine/intent.h \
	daemon/engine/job.c daemon/engine/job.h \
	daemon/engine/judge.c daemon/engine/judge.h \
	daemon/engine/names.c daemon/engine/names.h \
	daemon/engine/outside.h \
	daemon/engine/pause.c daemon/engine/pause.h \
	daemon/engine/ranges.c daemon/engine/ranges.h \
	daemon/engine/request.c daemon/engine/request.h \
	daemon/engine/seek.c daemon/engine/seek.h \
	daemon/engine/table.c daemon/engine/table.h \
	daemon/engine/update.c daemon/engine/update.h \
	daemon/engine/watch.c daemon/engine/watch.h \
	daemon/engine/wishes.c daemon/engine/wishes.h \
	daemon/policy/clocks.c daemon/policy/clocks.h \
	daemon/policy/policy.c daemon/policy/policy.h \
	daemon/policy/rules.c daemon/policy/rules.h \
	daemon/store/actions.c daemon/store/actions.h \
	daemon/store/changes.c daemon/store/changes.h \
	daemon/store/jobs.c daemon/store/jobs.h \
	daemon/store/migrate.c daemon/store/migrate.h \
	daemon/store/numbers.c daemon/store/numbers.h \
	daemon/store/sql.c daemon/store/sql.h \
	daemon/store/state.c daemon/store/state.h \
	daemon/store/store.c daemon/store/store.h
CORE_LIBS = daemon/libcore.a $(COMMON_LIBS) $(EVENT_LIBS) $(SQLITE_LIBS) $(YAML_LIBS) \
	$(PCRE2_LIBS) -lpthread -lm

bin_PROGRAMS += bin/qwardend
bin_qwardend_LDADD = $(CORE_LIBS)
bin_qwardend_SOURCES = \
	daemon/link.c daemon/link.h \
	daemon/main.c \
	daemon/probe.c daemon/probe.h \
	daemon/warden.c daemon/warden.h \
	daemon/api/actions.c \
	daemon/api/api.h \
	daemon/api/brakes.c \
	daemon/api/connection.h \
	daemon/api/events.c \
	daemon/api/filter.c daemon/api/filter.h \
	daemon/api/health.c daemon/api/health.h \
	daemon/api/jobs.c \
	daemon/api/lookup.c daemon/api/lookup.h \
	daemon/api/params.c \
	daemon/api/people.c daemon/api/people.h \
	daemon/api/render.c daemon/api/render.h \
	daemon/api/reply.c \
	daemon/api/request.h \
	daemon/api/routes.c daemon/api/routes.h \
	daemon/api/server.c \
	daemon/api/socket.c daemon/api/socket.h \
	daemon/api/upcoming.c daemon/api/upcoming.h \
	daemon/api/wait.c \
	daemon/api/watches.c \
	daemon/api/why.c

EXTRA_DIST += $(wildcard $(top_srcdir)/schema/*.sql)

include daemon/output/local.mk
include daemon/notify/local.mk
include daemon/service/local.mk
include daemon/insight/local.mk

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/policy.test
TESTS += tests/unit/policy.test
tests_unit_policy_test_SOURCES = tests/unit/policy.c
tests_unit_policy_test_LDADD = $(CORE_LIBS) $(CMOCKA_LIBS)
endif
