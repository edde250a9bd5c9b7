# Finds libslurm 22.05 or newer. Without it the slurm plugin is left out; slurmrest needs none of it.
AC_DEFUN([QWARDEN_SLURM], [
AC_ARG_WITH([slurm],
    [AS_HELP_STRING([--with-slurm=PREFIX],
        [where Slurm is installed, or "no" to leave the slurm plugin out])],
    [], [with_slurm=check])

SLURM_CPPFLAGS=
SLURM_LIBS=-lslurm
AS_CASE([$with_slurm], [yes|no|check], [], [
    SLURM_CPPFLAGS="-isystem $with_slurm/include"
    for slurm_libdir in "$with_slurm/lib64" "$with_slurm/lib"; do
        AS_IF([test -e "$slurm_libdir/libslurm.so"],
            [SLURM_LIBS="-L$slurm_libdir -Wl,-rpath,$slurm_libdir -lslurm"; break])
    done])

have_slurm=no
AS_IF([test "x$with_slurm" != xno], [
    AC_MSG_CHECKING([for libslurm 22.05 or newer])
    slurm_saved_cppflags=$CPPFLAGS
    slurm_saved_libs=$LIBS
    CPPFLAGS="$CPPFLAGS $SLURM_CPPFLAGS"
    LIBS="$SLURM_LIBS $LIBS"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[
#include <slurm/slurm.h>
#include <slurm/slurm_version.h>
#include <slurm/slurmdb.h>
#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(22, 5, 0)
#error too old
#endif
]], [[slurm_init(0);]])], [have_slurm=yes])
    CPPFLAGS=$slurm_saved_cppflags
    LIBS=$slurm_saved_libs
    AC_MSG_RESULT([$have_slurm])])

AS_CASE([$have_slurm,$with_slurm],
    [yes,*], [],
    [no,no], [AC_MSG_NOTICE([the slurm plugin is left out, as asked; slurmrest is still built])],
    [no,check], [AC_MSG_NOTICE([libslurm is missing, so the slurm plugin is left out: install Slurm's development package, give --with-slurm=PREFIX, or use slurmrest])],
    [AC_MSG_ERROR([--with-slurm=$with_slurm was given, but libslurm 22.05 or newer was not found])])

AC_SUBST([SLURM_CPPFLAGS])
AC_SUBST([SLURM_LIBS])
AM_CONDITIONAL([HAVE_SLURM], [test "x$have_slurm" = xyes])
])
