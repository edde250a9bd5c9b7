EXTRA_DIST += $(wildcard $(top_srcdir)/bench/*.py)

noinst_PROGRAMS += bench/synthetic
bench_synthetic_SOURCES = bench/synthetic.c
bench_synthetic_LDADD = $(PLUGIN_LIBS)
