noinst_LIBRARIES += plugins/sdk/libsdk.a
plugins_sdk_libsdk_a_SOURCES = \
	plugins/sdk/batch.c plugins/sdk/batch.h plugins/sdk/batch_private.h \
	plugins/sdk/batch_act.c plugins/sdk/batch_look.c \
	plugins/sdk/command.c plugins/sdk/command.h \
	plugins/sdk/diff.c plugins/sdk/diff.h \
	plugins/sdk/listing.c plugins/sdk/listing.h \
	plugins/sdk/plugin.c plugins/sdk/plugin.h \
	plugins/sdk/reasons.c plugins/sdk/reasons.h \
	plugins/sdk/scan.c plugins/sdk/scan.h \
	plugins/sdk/users.c plugins/sdk/users.h

PLUGIN_LIBS = plugins/sdk/libsdk.a $(COMMON_LIBS)

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/scan.test
TESTS += tests/unit/scan.test
tests_unit_scan_test_SOURCES = tests/unit/scan.c
tests_unit_scan_test_LDADD = $(PLUGIN_LIBS) $(CMOCKA_LIBS)
endif
