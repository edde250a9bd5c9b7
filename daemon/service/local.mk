bin_qwardend_LDADD += $(MUNGE_LIBS)
bin_qwardend_SOURCES += \
	daemon/config/advice.c daemon/config/advice.h \
	daemon/service/doctor.c daemon/service/doctor.h \
	daemon/service/metrics.c daemon/service/metrics.h \
	daemon/service/remote.c daemon/service/remote.h \
	daemon/service/routes.c \
	daemon/service/systemd.c daemon/service/systemd.h
