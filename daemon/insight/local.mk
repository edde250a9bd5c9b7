bin_qwardend_SOURCES += daemon/insight/routes.c
