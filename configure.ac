AC_INIT([qwarden], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

QWARDEN_COMPILER
AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11])
PKG_CHECK_MODULES([EVENT], [libevent_core >= 2.1.8 libevent_extra])
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.26])
PKG_CHECK_MODULES([YAML], [yaml-0.1])
PKG_CHECK_MODULES([PCRE2], [libpcre2-8])
PKG_CHECK_MODULES([CURL], [libcurl >= 7.61])
PKG_CHECK_MODULES([MUNGE], [munge])

AC_CHECK_HEADER([uthash.h], [], [AC_MSG_ERROR([uthash.h is missing: install uthash])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes],
    [AC_MSG_NOTICE([cmocka is missing, so the unit tests are left out])])
AM_CONDITIONAL([HAVE_CMOCKA], [test "x$have_cmocka" = xyes])

QWARDEN_SLURM
QWARDEN_SERVICE

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
