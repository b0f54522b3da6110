"""The paths that code takes from its settings, as with `config["data"]`."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

# A larger file holds data, and no settings. So many levels of settings are searched.
LARGEST_FILE, DEPTH = 20_000, 4


def configured(texts: Iterable[Any], variables: Iterable[Any] = ()) -> list[str]:
    """The settings whose keys are among these texts of the code.

    Settings are in a dict among its `variables`, or in a file that one of the texts names.
    """
    keys = set(map(str, texts))
    settings = [*(one for one in variables if isinstance(one, dict)), *map(_read, sorted(keys))]
    return [text for one in settings for text in _texts_under(one, keys, DEPTH)]


def _read(path: str) -> Any:
    """JSON is YAML too."""
    file = Path(path)
    with suppress(OSError, ValueError, yaml.YAMLError, RecursionError):
        if file.suffix in (".json", ".yaml", ".yml") and file.stat().st_size <= LARGEST_FILE:
            return yaml.safe_load(file.read_bytes())
    return None


def _texts_under(settings: Any, keys: set[str], depth: int) -> Iterator[str]:
    for key in sorted(keys) if isinstance(settings, dict) and depth else ():
        value = settings.get(key)
        if isinstance(value, str | os.PathLike):
            yield str(value)
        yield from _texts_under(value, keys, depth - 1)
