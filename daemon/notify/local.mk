daemon_libcore_a_SOURCES += daemon/config/channels.c daemon/config/channels.h

bin_qwardend_SOURCES += \
	daemon/notify/flight.c daemon/notify/flight.h \
	daemon/notify/message.c daemon/notify/message.h \
	daemon/notify/notify.c daemon/notify/notify.h \
	daemon/notify/staleness.c daemon/notify/staleness.h \
	daemon/notify/queue.c daemon/notify/queue.h \
	daemon/notify/send.c daemon/notify/send.h \
	daemon/notify/warnings.c daemon/notify/warnings.h \
	daemon/store/notices.c daemon/store/notices.h

pkglibexec_PROGRAMS += libexec/courier
libexec_courier_SOURCES = daemon/notify/courier.c
libexec_courier_LDADD = $(COMMON_LIBS) $(CURL_LIBS)
