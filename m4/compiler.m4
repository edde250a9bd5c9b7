# Chooses the compiler: CC if it is given, or else the first on PATH that is new enough.
AC_DEFUN([QWARDEN_COMPILER], [
qwarden_new_enough() {
    printf '#if __GNUC__ < 16 && __clang_major__ < 19\n#error too old\n#endif\n' |
        $[]1 -E -xc - >&AS_MESSAGE_LOG_FD 2>&1
}
AS_IF([test -z "$CC"], [
    for qwarden_cc in gcc gcc-16 clang clang-19; do
        AS_IF([qwarden_new_enough $qwarden_cc], [CC=$qwarden_cc; break])
    done])
AS_IF([test -n "$CC" && qwarden_new_enough "$CC"], [],
    [AC_MSG_ERROR([qwarden is written in C23, and needs GCC 16 or Clang 19, or newer: install one, or name it with CC=])])
])
