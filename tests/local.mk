# These are built by `make check`, or by the test that needs one.
VIRTUAL_TIME = tests/sim/disk.c tests/sim/disk.h tests/sim/machine.c tests/sim/machine.h \
	tests/sim/output.c

check_LIBRARIES = tests/fuzz/libfuzz.a
# A target takes its main from here only where libFuzzer has not given it one.
tests_fuzz_libfuzz_a_SOURCES = tests/fuzz/fuzz.c tests/fuzz/fuzz.h tests/fuzz/replay.c

check_PROGRAMS += tests/fuzz/commands tests/fuzz/config tests/fuzz/messages tests/fuzz/requests \
	tests/fuzz/slurm
tests_fuzz_commands_LDADD = tests/fuzz/libfuzz.a plugins/lsf/liblsf.a \
	plugins/loadleveler/libloadleveler.a $(PLUGIN_LIBS)
tests_fuzz_config_LDADD = tests/fuzz/libfuzz.a $(CORE_LIBS)
tests_fuzz_messages_SOURCES = tests/fuzz/messages.c tests/fuzz/mutate.c $(VIRTUAL_TIME)
tests_fuzz_messages_LDADD = tests/fuzz/libfuzz.a $(CORE_LIBS)
tests_fuzz_slurm_SOURCES = tests/fuzz/slurm.c tests/fuzz/mutate.c \
	plugins/slurm/rest/load.c plugins/slurm/rest/reply.c plugins/slurm/rest/rest.c
tests_fuzz_slurm_LDADD = tests/fuzz/libfuzz.a plugins/slurm/libjudge.a $(PLUGIN_LIBS)
tests_fuzz_requests_LDADD = tests/fuzz/libfuzz.a $(filter-out %/main.o,$(bin_qwardend_OBJECTS)) \
	$(bin_qwardend_LDADD)
EXTRA_tests_fuzz_requests_DEPENDENCIES = $(bin_qwardend_OBJECTS) $(bin_qwardend_DEPENDENCIES)

check_PROGRAMS += tests/sim/sim
tests_sim_sim_SOURCES = $(VIRTUAL_TIME) \
	tests/sim/audit.c tests/sim/audit.h \
	tests/sim/host.c tests/sim/host.h \
	tests/sim/main.c tests/sim/run.h \
	tests/sim/oracle.c tests/sim/oracle.h \
	tests/sim/people.c tests/sim/people.h \
	tests/sim/plugin.c tests/sim/plugin.h \
	tests/sim/scheduler.c tests/sim/scheduler.h \
	tests/sim/site.c tests/sim/site.h \
	tests/sim/trouble.c tests/sim/trouble.h \
	tests/sim/witness.c tests/sim/witness.h
tests_sim_sim_LDADD = plugins/sdk/libsdk.a $(CORE_LIBS)

# make MUTANT=/x/gate /x/gate: the simulation, with /x/gate.c in place of one file of libcore.
$(MUTANT): tests/sim/sim
	$(COMPILE) -w $(LDFLAGS) -o $@ $@.c $(tests_sim_sim_OBJECTS) $(tests_sim_sim_LDADD)

check_PROGRAMS += tests/tools/churn tests/tools/bad-disk.so tests/tools/bad-files.so
tests_tools_churn_LDADD = $(PLUGIN_LIBS)
tests_tools_bad_disk_so_SOURCES = tests/tools/bad-disk.c
tests_tools_bad_disk_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_tools_bad_disk_so_LDFLAGS = -shared
tests_tools_bad_files_so_SOURCES = tests/tools/bad-files.c
tests_tools_bad_files_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_tools_bad_files_so_LDFLAGS = -shared

EXTRA_DIST += pytest.ini tests/fuzz/corpus \
	$(wildcard $(addprefix $(top_srcdir)/,demo/*.py tests/*.py tests/*.sh tests/*/*.py tests/*/*.sh))
