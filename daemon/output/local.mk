bin_qwardend_SOURCES += daemon/output/output.c daemon/output/output.h daemon/output/routes.c
