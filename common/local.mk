noinst_LIBRARIES += common/libcommon.a
common_libcommon_a_SOURCES = \
	common/buffer.c common/buffer.h \
	common/duration.c common/duration.h \
	common/emit.c common/emit.h \
	common/error.c common/error.h \
	common/job.c common/job.h \
	common/keys.c common/keys.h \
	common/mem.c common/mem.h \
	common/paths.c common/paths.h \
	common/taskset.c common/taskset.h \
	common/text.c common/text.h

COMMON_LIBS = common/libcommon.a $(JANSSON_LIBS)

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/common.test
TESTS += tests/unit/common.test
tests_unit_common_test_SOURCES = tests/unit/common.c
tests_unit_common_test_LDADD = $(COMMON_LIBS) $(CMOCKA_LIBS)
endif
