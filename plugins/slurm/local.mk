if HAVE_SLURM
noinst_PROGRAMS += tests/tools/slurm-load
tests_tools_slurm_load_SOURCES = tests/tools/slurm-load.c
tests_tools_slurm_load_CPPFLAGS = $(AM_CPPFLAGS) $(SLURM_CPPFLAGS)
tests_tools_slurm_load_LDADD = $(SLURM_LIBS)
endif
