bin_qwardend_SOURCES += \
	daemon/insight/advice.c daemon/insight/advice.h \
	daemon/insight/backup.c \
	daemon/insight/lengths.c daemon/insight/lengths.h \
	daemon/insight/margin.c daemon/insight/margin.h \
	daemon/insight/prune.c daemon/insight/prune.h \
	daemon/insight/replay.c \
	daemon/insight/rerun.c daemon/insight/rerun.h \
	daemon/insight/routes.c daemon/insight/routes.h \
	daemon/insight/stats.c \
	daemon/insight/study.c daemon/insight/study.h \
	daemon/insight/summary.c \
	daemon/insight/survey.c daemon/insight/survey.h \
	daemon/insight/timeline.c daemon/insight/timeline.h \
	daemon/insight/trace.c daemon/insight/trace.h \
	daemon/insight/trips.c daemon/insight/trips.h \
	daemon/store/expiry.c daemon/store/expiry.h \
	daemon/store/past.c daemon/store/past.h \
	daemon/store/snapshot.c daemon/store/snapshot.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/insight.test
TESTS += tests/unit/insight.test
tests_unit_insight_test_SOURCES = tests/unit/insight.c daemon/insight/lengths.c \
	daemon/insight/margin.c
tests_unit_insight_test_LDADD = $(CORE_LIBS) $(CMOCKA_LIBS)
endif
