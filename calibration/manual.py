"""The summaries of the study that the manual shows."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from calibration.hard_cells import CASES
from calibration.public import RealSeries
from calibration.stopping import EVERY, KINDS, STOPPED
from calibration.summary import TEXTBOOK, Coverage, Findings, Margin
from calibration.tables import percent, table
from resample_cli.metrics import METRICS

MARGIN = 0.01


def _spread(rates: Sequence[float]) -> str:
    return f"median {np.median(rates):.1%}, worst {max(rates):.1%}"


def _overview(findings: Findings) -> dict[str, str]:
    lines = [one for one in findings.coverages if one.cell.is_default and one.cell.level == 0.95]
    covered = np.array([line.covered for line in lines])
    short = [line for line in lines if line.covered < 0.9]
    tests = [line for line in findings.powers if line.cell.is_default]
    ours, plain = np.mean(
        [(line.power["ours"], line.power["plain"]) for line in tests if "plain" in line.power],
        axis=0,
    )
    advised = [line.came_true for line in findings.advice]
    return {
        "Median coverage of the 95% intervals": f"{np.median(covered):.1%}",
        "Cells that cover at least 92%": f"{(covered >= 0.92).sum()} of {len(lines)}",
        "Of the cells under 90%, those usually blocked": (
            f"{sum(line.blocked > 0.5 for line in short)} of {len(short)}"
        ),
        "A gate passes a model that is just short of it": _spread(
            [line.passed for line in lines if line.passed is not None]
        ),
        "A test finds a winner among equal models": _spread(
            [line.false_alarms["ours"] for line in tests]
        ),
        "Our test finds the better model": f"{ours:.0%}",
        "The plain corrected t finds it": f"{plain:.0%}",
        "Gates decided at the suggested sample size, worst cell": f"{min(advised):.0%}",
    }


def overview_table(findings: Findings) -> str:
    aside, others = _overview(findings.of(True)), _overview(findings.of(False))
    rows = ([name, aside[name], others[name]] for name in aside)
    return table(["With the defaults", "Data that were set aside", "The other data"], 3, rows)


def _family(line: Coverage) -> str:
    cell, options = line.cell, line.cell.options
    for flag in ("level", "interval", "method"):
        if flag in options:
            return f"`--{flag} {options[flag]}`"
    if options.get("repeats") == "auto":
        return "`--repeats auto`"
    if "weight" in options:
        return "`--weight`"
    if cell.trial in ("statistics", "curve", "size", "bootstrap", "items"):
        return f"`{cell.command.removesuffix(cell.plan.removeprefix(cell.trial))}`"
    if line.of.startswith(("difference", "ratio")):
        return f"Two models, {'on one test set' if cell.trial == 'score' else 'over splits'}"
    if isinstance(cell.source, RealSeries):
        return "In time order, for the next stretch of a real series"
    if cell.source.roles:
        return "With groups" if "group" in cell.source.roles else "In time order, without drift"
    if line.of not in METRICS:
        return "Calibration, costs, operating points and deviances"
    if options.get("folds") == "loo":
        return "Leave-one-out"
    if options.get("repeats") == 1 or "fold_column" in options:
        return "One run of folds"
    plan = "Several splits" if line.textbook else "One test set"
    return f"{plan}, {'losses' if METRICS[line.of].scale == 'loss' else 'bounded scores'}"


def methods_table(findings: Findings) -> str:
    families: dict[str, list[Coverage]] = defaultdict(list)
    for line in findings.coverages:
        families[_family(line)].append(line)
    rows = []
    for family, lines in sorted(families.items(), key=lambda item: (item[0][0] == "`", item[0])):
        covered = [line.covered for line in lines]
        excess = [line.excess for line in lines if line.excess]
        textbook = [
            [line.textbook[name][0] for line in lines if line.textbook] for name in TEXTBOOK
        ]
        rows.append(
            [
                family,
                str(len(lines)),
                percent(float(np.median(covered))),
                percent(min(covered)),
                f"{np.median(excess):.2f}" if excess else "",
                *(percent(float(np.median(rates)) if rates else None) for rates in textbook),
            ]
        )
    titles = ["Interval", "Cells", "Median", "Worst", "Width ÷ needed", "Plain t", "Naive t"]
    return table(titles, 1, rows)


def hard_cases_table(findings: Findings) -> str:
    rows = []
    for case, cells in CASES.items():
        own = [line for line in findings.coverages if line.cell in cells]
        for kind, is_of_two in (("one", False), ("two", True)):
            if lines := [one for one in own if one.of.startswith("difference") == is_of_two]:
                rows.append([case, kind, *_hard_figures(lines)])
    titles = ["Case", "Models", "Cells", "Covers: median", "Worst", "Cells over 5% wrong passes"]
    return table([*titles, "Worst rate", "Blocked", "Width ÷ needed", "Its maximum"], 2, rows)


def _wrong(line: Coverage) -> float:
    """Among equal models, a winner on either side is a wrong claim."""
    return 1 - line.covered if line.cell.trial == "equals" else line.passed or 0.0


def _hard_figures(lines: Sequence[Coverage]) -> list[str]:
    """Coverage and width are of the cells in which most gates are not blocked."""
    judged = [line for line in lines if line.blocked < 0.5] or lines
    covered, passed = [line.covered for line in judged], [_wrong(line) for line in lines]
    excess = [line.excess for line in judged if line.excess]
    return [
        str(len(lines)),
        *map(percent, (float(np.median(covered)), min(covered))),
        str(sum(rate > 0.05 for rate in passed)),
        percent(max(passed)),
        percent(float(np.mean([line.blocked for line in lines])), 0),
        *(f"{ratio:.2f}" for ratio in (np.median(excess), max(excess))),
    ]


def margins_table(findings: Findings) -> str:
    """By rows and metric: the margin that passes nine in ten trivial changes to LightGBM."""
    by_rows: dict[int, dict[str, str]] = defaultdict(dict)
    for line in findings.of(False).coverages:
        if line.margins and line.cell.learner == "lightgbm":
            passed = np.mean(np.array(line.margins) <= MARGIN)
            text = f"{np.quantile(line.margins, 0.9):.3f} ({passed:.0%})"
            by_rows[line.cell.rows][f"`{line.of.split()[-1]}`"] = text
    metrics = list(next(iter(by_rows.values())))
    return table(["Rows", *metrics], 0, ([f"{n:,}", *own.values()] for n, own in by_rows.items()))


def measured_margins_table(findings: Findings) -> str:
    """Of the tables that were set aside."""
    rates: dict[str, list[Margin]] = defaultdict(list)
    for line in findings.of(True).margins:
        rates[line.change].append(line)
    rows = (
        [
            change.capitalize(),
            f"{sum(line.runs for line in own):,}",
            percent(
                float(np.average([one.passed for one in own], weights=[one.runs for one in own]))
            ),
            *(percent(end(line.passed for line in own), 0) for end in (min, max)),
        ]
        for change, own in rates.items()
    )
    return table(["Change", "Gates", "Passed, %", "Lowest cell", "Highest"], 1, rows)


def stopping_table(findings: Findings) -> str:
    def own(of: str) -> list[Coverage]:
        return [line for line in findings.coverages if line.of == of]

    def cells(kind: str, how: str) -> list[str]:
        lines, gates = own(f"{kind}, {how}"), own(f"gate on {kind}, {how}")
        covered = [line.covered for line in lines]
        passed = sum(round((line.passed or 0) * line.runs) for line in gates)
        runs = sum(line.runs for line in gates)
        return [percent(float(np.mean(covered))), percent(min(covered)), f"{passed} of {runs}"]

    rows = (
        [kind.capitalize(), how, *cells(kind, how)] for kind in KINDS for how in (STOPPED, EVERY)
    )
    return table(
        ["Figure", "Run", "Covers: mean", "Worst", "Wrong passes among the gates"], 2, rows
    )


def _explained_kind(line: Coverage) -> str:
    if line.cell.trial == "gaps":
        return "The gap among eight equal subgroups" if "equals" in line.of else "A real gap"
    how = "dropping" if "importance" in line.cell.options else "shuffling"
    plan = "on one test set" if "test_size" in line.cell.options else "over splits"
    return f"Importance by {how}, {plan}"


def explanations_table(findings: Findings) -> str:
    rates: dict[str, list[float]] = defaultdict(list)
    for line in findings.coverages:
        rates[f"{_explained_kind(line)}: covers"].append(line.covered)
    names = {"slices": "Weak slices", "permutations": "The permutation test"}
    for power in findings.powers:
        rates[f"{names[power.cell.trial]}: false alarms"].append(power.false_alarms["ours"])
        rates[f"{names[power.cell.trial]}: finds the effect"].append(power.power["ours"])
    rows = (
        [name, str(len(own)), *map(percent, np.quantile(own, [0.5, 0, 1]).tolist())]
        for name, own in rates.items()
    )
    return table(["In percent", "Cells", "Median", "Lowest", "Highest"], 1, rows)


# By the part of the study that they sum up, each with the page that shows it.
SUMMARIES = {
    "hard": {"hard cases": ("docs/coverage.md", hard_cases_table)},
    "practice": {
        "overview": ("docs/coverage.md", overview_table),
        "methods": ("calibration/README.md", methods_table),
        "margins": ("calibration/README.md", margins_table),
    },
    "results": {
        "basic methods": ("calibration/README.md", methods_table),
    },
    "stopping": {"stopping": ("docs/coverage.md", stopping_table)},
    "margins": {"measured margins": ("docs/coverage.md", measured_margins_table)},
    "explanations": {"explanations": ("calibration/README.md", explanations_table)},
}
