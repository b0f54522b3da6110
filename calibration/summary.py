"""From the replications of a cell to its rates."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from calibration.cells import Cell
from calibration.simulated import Array
from calibration.trial import Record

TEXTBOOK = ("plain", "naive")


def simulation_error(rate: float, runs: int) -> float:
    return math.sqrt(rate * (1 - rate) / runs)


@dataclass(frozen=True)
class Coverage:
    cell: Cell
    of: str
    method: str
    runs: int
    # The shares of runs in which the truth lay below the interval, and above it.
    below: float
    above: float
    covered: float
    # The median width, and the width over that which would just cover at the level.
    width: float | None
    excess: float | None
    # The share of runs in which a doubt about the interval would block a gate.
    blocked: float
    is_pooled: bool
    # How often a gate passed a model that was just short of it. A blocked gate is no pass. For a
    # difference, it is that of the worse side.
    passed: float | None
    # After a trivial change: the margin that each run needed to pass.
    margins: list[float]
    # The coverage and the median width of the plain corrected t, and of the naive t.
    textbook: dict[str, tuple[float, float]]

    @property
    def relative_width(self) -> float | None:
        return self.width / self.textbook["plain"][1] if self.width and self.textbook else None


@dataclass(frozen=True)
class Power:
    cell: Cell
    runs: int
    # Each by test: ours and, over folds, the plain corrected t and the naive t.
    false_alarms: dict[str, float]
    power: dict[str, float]


@dataclass(frozen=True)
class Advice:
    cell: Cell
    runs: int
    # How often as many rows as an inconclusive gate asked for decided it.
    came_true: float


@dataclass(frozen=True)
class Margin:
    """How often a kind of change passed the rule that `margin` gave for a metric."""

    cell: Cell
    metric: str
    change: str
    runs: int
    passed: float


def _column(records: Sequence[Record], key: str) -> Array:
    return np.array([record.get(key) for record in records], float)


def _excess(records: Sequence[Record], level: float) -> float | None:
    """The factor by which every interval could shrink towards its estimate, and still cover."""
    true, estimate, low, high = (_column(records, k) for k in ("truth", "estimate", "low", "high"))
    with np.errstate(divide="ignore", invalid="ignore"):
        used = (true - estimate) / (np.where(true < estimate, low, high) - estimate)
    needed = np.quantile(np.where(true == estimate, 0, np.nan_to_num(abs(used), nan=9)), level)
    return float(1 / needed) if needed > 0 else None


def _textbook(records: Sequence[Record]) -> dict[str, tuple[float, float]]:
    found = {}
    for name in TEXTBOOK:
        lines = np.array([(r["truth"], *r[name]) for r in records if name in r])
        if len(lines):
            inside = (lines[:, 1] <= lines[:, 0]) & (lines[:, 0] <= lines[:, 2])
            found[name] = (float(inside.mean()), float(np.median(lines[:, 2] - lines[:, 1])))
    return found


def _coverage(cell: Cell, of: str, records: Sequence[Record]) -> Coverage:
    """An estimate without limits counts as a miss. Where the metric is undefined, no claim is
    made, and the run does not count. A trial of gates gives only the side of a miss."""
    width = excess = None
    if "truth" in records[0]:
        records = [r for r in records if r["estimate"] is not None and not math.isnan(r["truth"])]
        true, low, high = (_column(records, key) for key in ("truth", "low", "high"))
        below, above, covered = true < low, true > high, (low <= true) & (true <= high)
        width, excess = float(np.nanmedian(high - low)), _excess(records, cell.level)
    else:
        below, above = (_column(records, key) == 1 for key in ("below", "above"))
        covered = ~(below | above)
    is_blocked = np.array([bool(record["doubts"]) for record in records])
    is_higher_better = records[0].get("is_higher_better")
    wrong = [] if is_higher_better is None else [below if is_higher_better else above]
    if wrong and of.startswith("difference"):
        wrong = [below, above]
    elif "passed" in records[0]:
        wrong = [_column(records, "passed") == 1]
    harmless = (record for record in records if "is_harmless" in record)
    return Coverage(
        cell=cell,
        of=of,
        method=Counter(record.get("method", "") for record in records).most_common(1)[0][0],
        runs=len(records),
        below=float(below.mean()),
        above=float(above.mean()),
        covered=float(covered.mean()),
        width=width,
        excess=excess,
        blocked=float(is_blocked.mean()),
        is_pooled=records[0].get("pooled", False),
        passed=max((float((side & ~is_blocked).mean()) for side in wrong), default=None),
        # The difference is old − new.
        margins=[record["high"] if is_higher_better else -record["low"] for record in harmless],
        textbook=_textbook(records),
    )


def _rates(records: Sequence[Record]) -> dict[str, float]:
    keys = {"ours": "found", **{name: name for name in TEXTBOOK if name in records[0]}}
    return {name: float(np.mean([r[key] for r in records])) for name, key in keys.items()}


@dataclass(frozen=True)
class Findings:
    coverages: list[Coverage]
    powers: list[Power]
    # Samples that the product refused, by cell.
    refused: dict[str, int]
    advice: list[Advice]
    margins: list[Margin]

    @classmethod
    def join(cls, parts: Sequence["Findings"]) -> "Findings":
        return cls(
            [line for part in parts for line in part.coverages],
            [line for part in parts for line in part.powers],
            {name: count for part in parts for name, count in part.refused.items()},
            [line for part in parts for line in part.advice],
            [line for part in parts for line in part.margins],
        )

    def of(self, set_aside: bool) -> "Findings":
        return Findings(
            [line for line in self.coverages if line.cell.source.set_aside == set_aside],
            [line for line in self.powers if line.cell.source.set_aside == set_aside],
            self.refused,
            [line for line in self.advice if line.cell.source.set_aside == set_aside],
            [line for line in self.margins if line.cell.source.set_aside == set_aside],
        )


def summarise(results: Iterable[tuple[Cell, Sequence[Record]]]) -> Findings:
    findings = Findings([], [], {}, [], [])
    for cell, records in results:
        kinds: dict[str, list[Record]] = defaultdict(list)
        for record in records:
            kinds[record["of"]].append(record)
        if "refused" in kinds:
            findings.refused[cell.name] = len(kinds.pop("refused"))
        if "advice" in kinds:
            tried = [record["found"] for record in kinds.pop("advice")]
            findings.advice.append(Advice(cell, len(tried), float(np.mean(tried))))
        passes: dict[tuple[str, str], list[bool]] = defaultdict(list)
        for record in kinds.pop("margin", ()):
            passes[record["metric"], record["change"]].append(record["found"])
        for (metric, change), own in passes.items():
            findings.margins.append(Margin(cell, metric, change, len(own), float(np.mean(own))))
        if "power" in kinds:
            alarms, power = kinds.pop("false alarms"), kinds.pop("power")
            findings.powers.append(Power(cell, len(alarms), _rates(alarms), _rates(power)))
        findings.coverages.extend(_coverage(cell, of, lines) for of, lines in kinds.items())
    return findings
