"""What the two processes of --against tell each other, as pickles over a pipe."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from resample_cli.data.roles import Roles
from resample_cli.engine.fitting.predict import Needs
from resample_cli.features.against.untracked import Untracked
from resample_cli.options.parsing import Options
from resample_cli.records import Plan
from resample_cli.tables.cells import Table


@dataclass(frozen=True)
class Describe:
    """Asks for the old spec's models. The answer is a list of them, without their estimators."""

    untracked: Untracked
    # The working directory, in the old copy, and the spec's path from there.
    folder: Path
    spec: str
    tables: Sequence[Table]
    roles: Roles
    options: Options
    offered: Collection[str]


@dataclass(frozen=True)
class Run:
    """Asks for those models' runs, and the names of today's files that they read.

    Before the answer, Progress may be told of the work.
    """

    models: Sequence[str]
    plans: Mapping[str, Plan]
    needs: Needs
    threads: int


@dataclass(frozen=True)
class Told:
    """A call of one of Progress's methods."""

    method: str
    arguments: tuple[object, ...]
