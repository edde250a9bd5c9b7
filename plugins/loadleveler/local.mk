noinst_LIBRARIES += plugins/loadleveler/libloadleveler.a
plugins_loadleveler_libloadleveler_a_SOURCES = \
	plugins/loadleveler/parse.c plugins/loadleveler/parse.h \
	plugins/loadleveler/step.c plugins/loadleveler/step.h

pkglibexec_PROGRAMS += libexec/loadleveler
libexec_loadleveler_SOURCES = \
	plugins/loadleveler/main.c \
	plugins/loadleveler/queue.c plugins/loadleveler/queue.h
libexec_loadleveler_LDADD = plugins/loadleveler/libloadleveler.a $(PLUGIN_LIBS)
