# What `qwarden try` shares with the reader. It stands apart so that plugins need no PCRE2.
noinst_LIBRARIES += common/liblines.a
common_liblines_a_SOURCES = common/lines.c common/lines.h common/series.c common/series.h
LINES_LIBS = common/liblines.a $(COMMON_LIBS) $(PCRE2_LIBS)

# What the daemon shares with the reader, and all that is pure.
noinst_LIBRARIES += daemon/output/liboutput.a
daemon_output_liboutput_a_SOURCES = \
	daemon/output/chance.c daemon/output/chance.h \
	daemon/output/hosts.c daemon/output/hosts.h \
	daemon/output/pace.c daemon/output/pace.h \
	daemon/output/powers.c daemon/output/powers.h \
	daemon/output/suspects.c daemon/output/suspects.h
OUTPUT_LIBS = daemon/output/liboutput.a $(LINES_LIBS)

bin_qwardend_LDADD += $(OUTPUT_LIBS) -lm
bin_qwardend_SOURCES += \
	daemon/output/claims.c daemon/output/claims.h \
	daemon/output/findings.c daemon/output/findings.h \
	daemon/output/nodes.c \
	daemon/output/output.c daemon/output/output.h \
	daemon/output/prepare.c daemon/output/prepare.h \
	daemon/output/readers.c daemon/output/readers.h \
	daemon/output/routes.c daemon/output/routes.h \
	daemon/output/runs.c \
	daemon/output/saved.c \
	daemon/output/shown.c daemon/output/shown.h \
	daemon/output/stream.c daemon/output/stream.h \
	daemon/output/usual.c daemon/output/usual.h \
	daemon/output/wants.c daemon/output/wants.h \
	daemon/store/runs.c daemon/store/runs.h

pkglibexec_PROGRAMS += libexec/reader
libexec_reader_SOURCES = \
	daemon/output/reader/files.c daemon/output/reader/files.h \
	daemon/output/reader/follow.c daemon/output/reader/follow.h \
	daemon/output/reader/harvest.c daemon/output/reader/harvest.h \
	daemon/output/reader/main.c \
	daemon/output/reader/marks.c daemon/output/reader/marks.h \
	daemon/output/reader/owner.c daemon/output/reader/owner.h
libexec_reader_LDADD = $(OUTPUT_LIBS) -lpthread

if HAVE_CMOCKA
OUTPUT_TESTS = tests/unit/pace.test tests/unit/lines.test tests/unit/suspects.test
check_PROGRAMS += $(OUTPUT_TESTS)
TESTS += $(OUTPUT_TESTS)
tests_unit_pace_test_SOURCES = tests/unit/pace.c
tests_unit_pace_test_LDADD = $(OUTPUT_LIBS) $(CMOCKA_LIBS) -lm
tests_unit_lines_test_SOURCES = tests/unit/lines.c
tests_unit_lines_test_LDADD = $(LINES_LIBS) $(CMOCKA_LIBS)
tests_unit_suspects_test_SOURCES = tests/unit/suspects.c
tests_unit_suspects_test_LDADD = $(OUTPUT_LIBS) $(CMOCKA_LIBS) -lm
endif
