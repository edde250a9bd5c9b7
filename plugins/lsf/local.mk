noinst_LIBRARIES += plugins/lsf/liblsf.a
plugins_lsf_liblsf_a_SOURCES = \
	plugins/lsf/json.c plugins/lsf/long.c plugins/lsf/pending.c plugins/lsf/parse.h \
	plugins/lsf/record.c plugins/lsf/record.h \
	plugins/lsf/wording.c plugins/lsf/wording.h

pkglibexec_PROGRAMS += libexec/lsf
libexec_lsf_SOURCES = \
	plugins/lsf/ask.c plugins/lsf/ask.h \
	plugins/lsf/ibm.c plugins/lsf/volclava.c plugins/lsf/dialect.h \
	plugins/lsf/main.c
libexec_lsf_LDADD = plugins/lsf/liblsf.a $(PLUGIN_LIBS)

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/lsf.test
TESTS += tests/unit/lsf.test
tests_unit_lsf_test_SOURCES = tests/unit/lsf.c
tests_unit_lsf_test_LDADD = plugins/lsf/liblsf.a $(PLUGIN_LIBS) $(CMOCKA_LIBS)
endif
