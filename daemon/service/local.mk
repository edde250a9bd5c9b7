bin_qwardend_SOURCES += daemon/service/routes.c
