noinst_LIBRARIES += plugins/sdk/libsdk.a
plugins_sdk_libsdk_a_SOURCES = \
	plugins/sdk/diff.c plugins/sdk/diff.h \
	plugins/sdk/plugin.c plugins/sdk/plugin.h \
	plugins/sdk/users.c plugins/sdk/users.h

PLUGIN_LIBS = plugins/sdk/libsdk.a $(COMMON_LIBS)
