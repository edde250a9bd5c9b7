# Each folder's local.mk adds its own programs, tests and files to these lists.
bin_PROGRAMS =
pkglibexec_PROGRAMS =
noinst_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
TESTS =
CLEANFILES =
EXTRA_DIST = run docs CHANGELOG.md README.md pytest.ini mypy.ini

ARFLAGS = cr
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -DLIBEXEC_DIR='"$(pkglibexecdir)"' \
	-DSYSCONF_DIR='"$(sysconfdir)"' $(JANSSON_CFLAGS) $(EVENT_CFLAGS) $(SQLITE_CFLAGS) \
	$(YAML_CFLAGS) $(PCRE2_CFLAGS) $(CURL_CFLAGS) $(MUNGE_CFLAGS) \
	$(CMOCKA_CFLAGS)
STANDARD = -std=c23
AM_CFLAGS = $(STANDARD) -Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes
AM_LDFLAGS = -Wl,--as-needed

include common/local.mk
include plugins/sdk/local.mk
include plugins/slurm/local.mk
include plugins/lsf/local.mk
include plugins/loadleveler/local.mk
include daemon/local.mk
include client/local.mk
include systemd/local.mk
include man/local.mk
include bench/local.mk
include tests/local.mk

# For clang-tidy.
print-flags:
	@echo $(STANDARD) -I$(abs_top_srcdir) -I$(abs_top_builddir) '-DLIBEXEC_DIR=""' \
	    '-DSYSCONF_DIR=""' $(filter-out -DLIBEXEC% -DSYSCONF%,$(AM_CPPFLAGS))
