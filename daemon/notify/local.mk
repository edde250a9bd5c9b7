bin_qwardend_SOURCES += daemon/notify/notify.c
