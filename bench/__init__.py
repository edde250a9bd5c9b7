"""Each module here with a `run(bench)` is a benchmark: ./run bench [NAME...]"""
