"""Runs the benchmarks that are named, or all of them."""

import importlib
import os
import pkgutil
import re
import sys
from contextlib import ExitStack
from pathlib import Path

from bench.core import Bench


def main(names: list[str]) -> int:
    modules = {info.name: importlib.import_module(f"bench.{info.name}")
               for info in pkgutil.iter_modules([str(Path(__file__).parent)])
               if info.name != "__main__"}
    known = [name for name, module in modules.items() if hasattr(module, "run")]
    if not set(names) <= set(known):
        print(f"The benchmarks are: {' '.join(known)}", file=sys.stderr)
        return 2
    model = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{os.cpu_count()} cores, {model[0] if model else os.uname().machine}, "
          f"load {os.getloadavg()[0]:.1f}")
    with ExitStack() as stack:
        bench = Bench(stack)
        for name in names or known:
            print(f"\n{name}: {(modules[name].__doc__ or '').splitlines()[0]}", flush=True)
            modules[name].run(bench)
    print(f"\nTargets missed: {len(bench.missed)}")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
