"""Python's values as the API takes them."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Iterable, Union
from urllib.parse import quote, urlencode

Ids = Union[str, int, Iterable[Union[str, int]]]


def id_list(ids: Ids) -> list[str]:
    """Trims each id, so that the output of `sbatch --parsable` can be passed as it is."""
    texts = [str(one).strip() for one in ([ids] if isinstance(ids, (str, int)) else ids)]
    for text in texts:
        if not re.fullmatch(r"[^\s<>]*\d[^\s<>]*", text):
            raise ValueError(f"{text!r} is not a job id; give the id alone, as sbatch --parsable "
                             "does")
    return texts


def plain(value: Any) -> Any:
    """For json.dumps, which calls it for what it does not know."""
    if isinstance(value, timedelta):
        return f"{value.total_seconds():.3f}s"
    if isinstance(value, datetime):
        return int(value.timestamp())
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, re.Pattern):
        if value.flags & ~re.UNICODE:
            raise ValueError("give a pattern with flags as text, as in '(?i)error'")
        return value.pattern
    return list(value)


def _texts(value: Any) -> list[str]:
    if isinstance(value, (str, int)):
        return [str(int(value) if isinstance(value, bool) else value)]
    if isinstance(value, float):
        return [str(int(value))]
    if isinstance(value, Path):
        return [str(value.resolve())]
    if isinstance(value, Mapping):
        return [key if wanted is None else f"{key}={wanted}" for key, wanted in value.items()]
    value = plain(value)
    return [text for one in value for text in _texts(one)] if isinstance(value, list) \
        else _texts(value)


def target(path: str, parameters: Mapping[str, Any]) -> str:
    """A parameter that is None is left out. An empty list would drop a filter, so is refused."""
    pairs: list[tuple[str, str]] = []
    for name, value in parameters.items():
        if value is None:
            continue
        texts = _texts(value)
        if not texts:
            raise ValueError(f"{name} is empty")
        pairs += [(name, ",".join(texts))] if name in ("id", "since") \
            else [(name, text) for text in texts]
    return f"{path}?{urlencode(pairs, safe=',', quote_via=quote)}" if pairs else path
