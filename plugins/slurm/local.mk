noinst_LIBRARIES += plugins/slurm/libjudge.a
plugins_slurm_libjudge_a_SOURCES = \
	plugins/slurm/accounting.c plugins/slurm/accounting.h \
	plugins/slurm/act.c plugins/slurm/act.h \
	plugins/slurm/call.c plugins/slurm/call.h \
	plugins/slurm/cancels.c plugins/slurm/cancels.h \
	plugins/slurm/capacity.c plugins/slurm/capacity.h \
	plugins/slurm/check.c plugins/slurm/check.h \
	plugins/slurm/fields.c plugins/slurm/fields.h \
	plugins/slurm/guard.c plugins/slurm/guard.h \
	plugins/slurm/judge.c plugins/slurm/judge.h \
	plugins/slurm/limits.c plugins/slurm/limits.h \
	plugins/slurm/lists.c plugins/slurm/lists.h \
	plugins/slurm/look.c plugins/slurm/look.h \
	plugins/slurm/lookup.c plugins/slurm/lookup.h \
	plugins/slurm/needs.c plugins/slurm/needs.h \
	plugins/slurm/outcome.c plugins/slurm/outcome.h \
	plugins/slurm/pool.c plugins/slurm/pool.h \
	plugins/slurm/queue.c plugins/slurm/queue.h \
	plugins/slurm/reasons.c plugins/slurm/reasons.h \
	plugins/slurm/record.c plugins/slurm/record.h \
	plugins/slurm/site.c plugins/slurm/site.h \
	plugins/slurm/sjob.c plugins/slurm/sjob.h \
	plugins/slurm/tree.c plugins/slurm/tree.h \
	plugins/slurm/transport.h

pkglibexec_PROGRAMS += libexec/slurmrest
libexec_slurmrest_SOURCES = \
	plugins/slurm/main.c \
	plugins/slurm/rest/http.c plugins/slurm/rest/http.h \
	plugins/slurm/rest/load.c \
	plugins/slurm/rest/reply.c plugins/slurm/rest/reply.h \
	plugins/slurm/rest/rest.c plugins/slurm/rest/rest.h \
	plugins/slurm/rest/send.c \
	plugins/slurm/rest/token.c plugins/slurm/rest/token.h
libexec_slurmrest_LDADD = plugins/slurm/libjudge.a $(PLUGIN_LIBS) $(CURL_LIBS)

if HAVE_SLURM
pkglibexec_PROGRAMS += libexec/slurm
libexec_slurm_SOURCES = \
	plugins/slurm/lib/ask.c \
	plugins/slurm/lib/compat.h \
	plugins/slurm/lib/lib.c plugins/slurm/lib/lib.h \
	plugins/slurm/lib/load.c \
	plugins/slurm/lib/send.c \
	plugins/slurm/main.c
libexec_slurm_CPPFLAGS = $(AM_CPPFLAGS) $(SLURM_CPPFLAGS)
libexec_slurm_LDADD = plugins/slurm/libjudge.a $(PLUGIN_LIBS) $(SLURM_LIBS)

noinst_PROGRAMS += tests/tools/slurm-load
tests_tools_slurm_load_SOURCES = tests/tools/slurm-load.c
tests_tools_slurm_load_CPPFLAGS = $(AM_CPPFLAGS) $(SLURM_CPPFLAGS)
tests_tools_slurm_load_LDADD = $(SLURM_LIBS)
endif

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/slurm.test
TESTS += tests/unit/slurm.test
tests_unit_slurm_test_SOURCES = tests/unit/slurm.c plugins/slurm/rest/reply.c
tests_unit_slurm_test_LDADD = plugins/slurm/libjudge.a $(PLUGIN_LIBS) $(CMOCKA_LIBS)
endif
