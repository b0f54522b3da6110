"""Which column plays which part, and which columns a model asks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from resample_cli.options.names import Name
from resample_cli.records import Task


@dataclass(frozen=True)
class Roles:
    target: Name | None = None
    task: Task | None = None
    # Whether the metrics say that whole numbers are a quantity, where no model says otherwise.
    prefers_values: bool = False
    # Whether a metric ranks the rows of each query.
    ranks_queries: bool = False
    positive: Name | None = None
    group: Name | None = None
    time: Name | None = None
    weight: Name | None = None
    fold_column: Name | None = None
    # Whether the fold column makes the splits: always, if it holds just train and test, or never.
    # It is no feature either way.
    fold_use: Literal["always", "if-two-sides", "none"] = "none"
    subgroups: Sequence[Name] = ()
    # The classes that a trained model knows, and the rows do not have.
    more_classes: Sequence[Any] = ()


@dataclass(frozen=True)
class FeatureChoice:
    """One model's wishes. Without `features`, it gets every usable column."""

    features: Sequence[Name] = ()
    drop: Sequence[Name] = ()
    categorical: Sequence[Name] = ()
    text: Sequence[Name] = ()
    numeric: Sequence[Name] = ()
    # Our own reading of the usable columns; or every column, as the caller or pandas has it.
    form: Literal["typed", "raw"] = "typed"
    # The columns that a pipeline picks by name. It gets them even if they have a role.
    picked: Sequence[str] = ()
