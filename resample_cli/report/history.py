"""The keys of `history`."""

from typing import Literal

from pydantic import Field

from resample_cli.report.values import Interval, JsonObject

Outcome = Literal["pass", "fail", "inconclusive", "blocked", "error"]
Change = Literal["rows", "positive", "weights", "columns"]


class PastModel(JsonObject):
    metrics: dict[str, Interval]


class PastRun(JsonObject):
    """One saved result."""

    file: str
    started: str | None = Field(description="Null in results from before version 0.3.")
    commit: str | None
    exit_code: int
    models: dict[str, PastModel]
    outcome: Outcome | None = None
    dirty: bool | None = None
    digest: str | None = Field(None, description="That of its data.")
    data_changed: Change | None = Field(
        None,
        description="Since the run before: the tested rows, the positive class, the column of "
        "weights, or other cells.",
    )
    row_uses: int = Field(description="How many of the runs tested its rows.")


class Trend(JsonObject):
    """One score, over the latest runs that tested the same rows."""

    model: str
    metric: str
    runs: int
    change: float = Field(description="The last estimate, minus the first.")
    worse: int = Field(description="The runs that scored worse than the one before.")
    better: int
