# Pages, and the commands about running jobs.
client_libclient_a_SOURCES += \
	client/page.c client/page.h \
	client/plot.c client/plot.h
