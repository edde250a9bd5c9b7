# The commands that go through history.
client_libclient_a_SOURCES += \
	client/backup.c \
	client/handover.c client/handover.h \
	client/progress.c client/progress.h \
	client/replay.c \
	client/stats.c \
	client/window.c client/window.h
