# QWARDEN_FOLDER(NAME, DEFAULT, WHAT) adds --with-NAME=DIR.
AC_DEFUN([QWARDEN_FOLDER], [
AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=DIR], [where $3 goes (PREFIX/$2)])],
    [AS_CASE([$withval], [/*], [], [AC_MSG_ERROR([--with-$1 needs an absolute path])])],
    [with_$1='${prefix}/$2'])
AC_SUBST([$1], [$with_$1])
])

# The defaults stay below the prefix, so that an installation never writes outside it.
AC_DEFUN([QWARDEN_SERVICE], [
QWARDEN_FOLDER([systemdsystemunitdir], [lib/systemd/system], [the system unit])
QWARDEN_FOLDER([systemduserunitdir], [lib/systemd/user], [the user unit])
QWARDEN_FOLDER([sysusersdir], [lib/sysusers.d], [the declaration of the account])
])
