"""Commands that print a fixed text: a capture, or a list too long for the simulators."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

SAMPLES = Path(__file__).parents[2].parent / "shared" / "samples"


def can(folder: Path, command: str, out: str | Path = "", err: str = "", status: int = 0,
        variants: dict[str, str | Path] | None = None) -> None:
    """Writes `command` into `folder`. With an argument that is a key of `variants`, it prints that
    text or file in place of `out`."""
    folder.mkdir(parents=True, exist_ok=True)
    script = '#!/bin/sh\ncase " $* " in\n'
    for number, (argument, text) in enumerate([*(variants or {}).items(), ("", out)]):
        path = text if isinstance(text, Path) else folder / f"{command}.{number}"
        if isinstance(text, str):
            path.write_bytes(os.fsencode(text))
        pattern = f"*{shlex.quote(f' {argument} ')}*" if argument else "*"
        script += f"{pattern}) cat {shlex.quote(str(path))};;\n"
    script += f"esac\nprintf %s {shlex.quote(err)} >&2\nexit {status}\n"
    (folder / command).write_text(script)
    (folder / command).chmod(0o755)
