"""What the defaults must reach, and how near they came."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from calibration.summary import Coverage, Findings, Power


class Outcome(NamedTuple):
    target: str
    measured: str
    is_met: bool


def _exceeds(rate: float, runs: int, limit: float) -> bool:
    """Whether a rate is significantly above the limit, one-sided at 5%."""
    return bool(stats.binom.sf(round(rate * runs) - 1, runs, limit) < 0.05)


def _coverage(lines: Sequence[Coverage]) -> Iterator[Outcome]:
    usual = [line for line in lines if line.cell.level == 0.95]
    covered = np.array([line.covered for line in usual])
    median, enough = float(np.median(covered)), int((covered >= 0.92).sum())
    yield Outcome(
        "Median coverage of 95% intervals from 94% to 97.5%",
        f"{median:.1%}",
        0.94 <= median <= 0.975,
    )
    yield Outcome(
        "At least 92% in nine cells of ten", f"{enough} of {len(usual)}", enough >= 0.9 * len(usual)
    )
    widths = [(line.relative_width, line.is_pooled) for line in usual if line.relative_width]
    width = float(np.median([ratio for ratio, _ in widths]))
    # A fold's own ratio is noisy, which widens the plain t of a metric that we pool.
    averaged = np.median([ratio for ratio, is_pooled in widths if not is_pooled])
    yield Outcome(
        "Median width at most 1.15× the plain corrected t's",
        f"{width:.2f}×; {averaged:.2f}× without pooled metrics",
        width <= 1.15,
    )
    short = [line for line in usual if line.covered < 0.9]
    warned = sum(line.warned > 0.5 for line in short)
    yield Outcome(
        "A cell under 90% warns in most runs",
        f"{warned} of {len(short)} such cells" if short else "no such cell",
        warned == len(short),
    )
    gates = [(line.passed, line.runs) for line in lines if line.passed is not None]
    over = sum(_exceeds(rate, runs, 0.05) for rate, runs in gates)
    rates = [rate for rate, _ in gates]
    yield Outcome(
        "A gate passes a model just under its threshold in at most 5%, within simulation error",
        f"median {np.median(rates):.1%}, worst {max(rates):.1%}; {over} of {len(gates)} cells over",
        over == 0,
    )
    repeated = [line.covered for line in usual if line.cell.options.get("repeats", 0) >= 10]
    yield Outcome(
        "More repeats stay within these limits",
        f"median {np.median(repeated):.1%}, worst {min(repeated):.1%}",
        np.median(repeated) >= 0.94 and np.mean(np.array(repeated) >= 0.92) >= 0.9,
    )


def _tests(lines: Sequence[Power]) -> Iterator[Outcome]:
    kinds: dict[str, Callable[[int], bool]] = {
        "one pair": lambda models: models == 2,
        "a family of pairs": lambda models: models > 2,
    }
    for kind, applies in kinds.items():
        alarms = [(p.false_alarms["ours"], p.runs) for p in lines if applies(p.cell.models)]
        rates = [rate for rate, _ in alarms]
        yield Outcome(
            f"False alarms for {kind}: median at most 5%, none significantly over 7%",
            f"median {np.median(rates):.1%}, worst {max(rates):.1%}",
            np.median(rates) <= 0.05 and not any(_exceeds(*entry, 0.07) for entry in alarms),
        )
    ours, plain = np.mean(
        [(line.power["ours"], line.power["plain"]) for line in lines if "plain" in line.power],
        axis=0,
    )
    yield Outcome(
        "Mean power at least three quarters of the plain corrected t's",
        f"{ours:.0%} against {plain:.0%}",
        ours >= 0.75 * plain,
    )


def outcomes(findings: Findings) -> list[Outcome]:
    return [
        *_coverage([line for line in findings.coverages if line.cell.is_default]),
        *_tests([line for line in findings.powers if line.cell.is_default]),
    ]
