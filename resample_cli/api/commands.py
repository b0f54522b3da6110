"""One run of any command, from its Settings to its files. The command line and Python meet here."""

import importlib
import os
from collections.abc import Callable, Sequence
from typing import Any

from resample_cli.api import outputs
from resample_cli.api.invocation import invocation
from resample_cli.api.result import Draft, Result
from resample_cli.records import Progress
from resample_cli.settings import FITTING, Settings, Source

Command = Callable[[Draft, Source, Sequence[Any], Progress], Result]


def load(command: str) -> Command:
    """Commands that fit nothing are spared the second that scikit-learn takes to import."""
    shared = command in FITTING and command != "bootstrap"
    module = importlib.import_module(f"resample_cli.api.{'evaluation' if shared else command}")
    work: Command = module.run
    return work


def run(
    command: str, data: Source, specs: Sequence[Any], settings: Settings, progress: Progress
) -> Result:
    if settings.cache is None:
        settings = settings.with_defaults({"cache": os.environ.get("RESAMPLE_CACHE")})
    outputs.check_destinations(settings, [data, *specs, settings.test_data])
    draft = Draft(command, settings)
    draft.appendix.invocation = invocation(command, data, specs, settings)
    result = load(command)(draft, data, specs, progress)
    if not settings.dry_run:
        outputs.write_files(result, settings)
    return result
