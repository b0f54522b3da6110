"""The report of a run that is repeated exactly, so that neither pandas nor scikit-learn is loaded.

It is only for runs whose every input is in the key: regular files, and scikit-learn's own code.
"""

import hashlib
import importlib.metadata
import os
import sys
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

from resample_cli.commands.around.presentation import Report
from resample_cli.options.arguments import Inputs
from resample_cli.options.parsing import Options
from resample_cli.records import digest

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn")
# These groups of options change no number.
_WITHOUT_EFFECT = ("output", "engine", "run")


@dataclass(frozen=True)
class StoredReport:
    path: Path
    # The digest of each file that an argument may name, from before the run.
    contents: Mapping[str, str | None]

    @classmethod
    def of(cls, inputs: Inputs, options: Options) -> Self | None:
        """None where the run needs more than its Report, or where nothing would be saved."""
        output, folder = options.output, options.engine.cache
        needs_more = output.wants_pictures or output.predictions or output.save_model
        has_other_work = options.run.dry_run or options.engine.scheduler or options.revision.against
        if not folder or "cache" not in inputs.offered or needs_more or has_other_work:
            return None
        arguments = [inputs.data, *inputs.specs, *filter(None, [options.splits.test_data])]
        if "sklearn" in sys.modules or not all(isinstance(one, str) for one in arguments):
            return None
        try:
            names = [name for one in map(str, arguments) for name in (one, one.partition("=")[2])]
            contents = {name: _content(name) for name in names}
        except (OSError, ValueError):
            return None
        groups = (
            getattr(options, f.name) for f in fields(options) if f.name not in _WITHOUT_EFFECT
        )
        parts = [
            (inputs.command, arguments, contents, output.train_score),
            [(dict(group), sorted(group.model_fields_set)) for group in groups],
            [sys.version, os.cpu_count(), *map(importlib.metadata.version, _LIBRARIES)],
            *(path.read_bytes() for path in sorted(Path(__file__).parents[2].rglob("*.py"))),
        ]
        return cls(Path(folder, "reports", f"{digest(parts)}.json").absolute(), contents)

    def load(self) -> Report | None:
        with suppress(OSError, ValueError):
            checksum, _, text = self.path.read_text(encoding="utf-8").partition("\n")
            if checksum == digest([self.path.name, text]):
                return Report.model_validate_json(text)
        return None

    def store(self, report: Report) -> None:
        """Unless a file changed during the run. A cache that cannot be written has been named."""
        try:
            if any(_content(name) != before for name, before in self.contents.items()):
                return
        except (OSError, ValueError):
            return
        text, unfinished = report.to_json(), self.path.with_name(f".{uuid.uuid4().hex}.tmp")
        with suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            unfinished.write_text(f"{digest([self.path.name, text])}\n{text}", encoding="utf-8")
            unfinished.replace(self.path)
        with suppress(OSError):
            unfinished.unlink(missing_ok=True)


def _content(name: str) -> str | None:
    """The digest of a file, or None if there is none. A pipe cannot be read twice."""
    if name != "-" and not (name and Path(name).exists()):
        return None
    if name == "-" or not Path(name).is_file():
        raise ValueError("not a regular file")
    with Path(name).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
