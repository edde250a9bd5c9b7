# Pages, and the commands about running jobs.
client_libclient_a_SOURCES += \
	client/nodes.c \
	client/page.c client/page.h \
	client/plot.c client/plot.h \
	client/report.c \
	client/steps.c client/steps.h \
	client/ticket.c client/ticket.h \
	client/try.c
CLIENT_LIBS += $(LINES_LIBS)
