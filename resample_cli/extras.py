"""The libraries that only some users need."""

import importlib
from types import ModuleType

from resample_cli.errors import InputError


def extra(module: str, name: str, path: str) -> ModuleType:
    """Import a library that only one format needs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"This format needs {module.partition('.')[0]}, which the {name} extra installs.",
            f"In the folder of resample's source, run: pip install '.[{name}]'",
            path,
        ) from error
