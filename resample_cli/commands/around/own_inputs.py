"""An output never replaces a file that the run reads, such as a trained model or a module."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from resample_cli.errors import replaced_input_error

# These open a file to copy or to digest it, and not because a model needs it.
_BOOKKEEPERS = ("shutil", "resample_cli.engine.cache")

# While a run is guarded: its process, and the name of each existing output by its real path.
_guarded: tuple[int, dict[str, str]] | None = None


class _OutputRead(BaseException):
    """It passes through the user's code, which may catch any ordinary exception."""


@contextmanager
def outputs_unread(names: Sequence[str]) -> Iterator[None]:
    """End the run as soon as it opens one of these files for reading."""
    global _guarded
    existing = {os.path.realpath(name): name for name in names if os.path.exists(name)}  # noqa: PTH110
    if not existing:
        yield
        return
    # A module that is imported already will not be opened again.
    for module in list(sys.modules.values()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if file in existing:
            raise replaced_input_error(existing[file])
    _install_hook()
    _guarded = os.getpid(), existing
    try:
        yield
    except _OutputRead as error:
        raise replaced_input_error(str(error)) from None
    finally:
        _guarded = None


@cache
def _install_hook() -> None:
    """A hook cannot be removed again. Outside a guarded run, this one does nothing."""
    from resample_cli.engine.cache.watch import is_called_from, source_of

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _guarded is None or event != "open" or isinstance(arguments[0], int):
            return
        process, outputs = _guarded
        if process != os.getpid() or arguments[2] & (os.O_WRONLY | os.O_TRUNC):
            return
        name = outputs.get(os.path.realpath(source_of(os.fsdecode(arguments[0]))))
        if name is not None and not is_called_from(sys._getframe(1), _BOOKKEEPERS):
            raise _OutputRead(name)

    sys.addaudithook(hook)
