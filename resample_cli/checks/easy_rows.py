"""Tested rows that were made easy: by dropping gaps or outliers, or by capping the target."""

from collections.abc import Iterator, Sequence

import numpy as np

from resample_cli.checks.windows import in_order_of_time
from resample_cli.metrics import Metric
from resample_cli.records import Dataset, Finding, Floats, Ints, Mask
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# Rows of some kind are not absent by chance, if each file should have so many of them.
EXPECTED = 25
# It matters from these shares of the training rows: for gaps, and for extreme targets.
WITH_GAPS, EXTREME = 0.1, 0.005
# A cut is sharp if the test file has this share of the last so many rows that are expected.
AS_DENSE, AT_EDGE = 0.6, 80
# At a cap lie at least so many rows, and so many times as many as at any value nearby.
AT_CAP, PILE = 10, 3
# The shares of the rows that a cap at a percentile takes.
PERCENTILES = (0.005, 0.01, 0.02, 0.025, 0.05, 0.1)
# A cap on purpose, as in a survey, has at most so many significant digits.
ROUND = 2


def easy_row_doubts(dataset: Dataset, metrics: Sequence[Metric]) -> Iterator[Finding]:
    target = dataset.target
    yield from _complete_case_doubts(dataset)
    if not target.exists or target.classes is not None:
        return
    if any(metric.has_whole_units for metric in metrics):
        return
    for sign, side in ((1, "above"), (-1, "below")):
        if (share := _share_cut_off(dataset, sign * target.values)) is not None:
            edge = sign * np.max(sign * target.values[dataset.first_file_rows :])
            yield _doubt(
                f"In {share:.1%} of the training rows, {quoted(target.name)} is {side} {edge:g}, "
                "but in none of the test rows. The test file seems to have been cut there.",
                "Keep those rows: the model will meet their like.",
                target.name,
            )
    levels, counts = np.unique(target.values, return_counts=True)
    origin = _origin_of_cap(target.values, levels, counts) or _origin_of_two_caps(levels, counts)
    if origin:
        cap = target.values.max()
        yield _doubt(
            f"{quoted(target.name)} is {cap:g} in {np.sum(target.values == cap):,} rows, and never "
            f"more. That is {origin}, so it seems capped, which hides the largest errors.",
            "Test on the real values, and cap them only inside the model.",
            target.name,
        )


def _doubt(message: str, remedy: str, column: str) -> Finding:
    return Finding(
        Code.UNEQUAL_SELECTION, message, remedy=remedy, column=column, is_only_for_bounds=True
    )


def _complete_case_doubts(dataset: Dataset) -> Iterator[Finding]:
    if not dataset.test_file_rows:
        return
    start, gaps = dataset.first_file_rows, _gaps(dataset)
    if any(is_gap[start:].any() for is_gap in gaps.values()):
        return
    shares = {name: _lasting_share(dataset, is_gap) for name, is_gap in gaps.items()}
    name = max(shares, key=shares.__getitem__, default="")
    if name and shares[name] >= max(WITH_GAPS, EXPECTED / min(start, dataset.test_file_rows)):
        yield _doubt(
            f"{quoted(name)} is blank in {gaps[name][:start].mean():.0%} of the training rows, but "
            "no test row has a blank. The incomplete ones seem to have been dropped or filled in.",
            "Test on the rows as the model will get them.",
            name,
        )


def _lasting_share(dataset: Dataset, is_of_kind: Mask) -> float:
    """The least share in a quarter of the training rows. What comes and goes may be gone later."""
    order = np.arange(len(dataset)) if dataset.time is None else in_order_of_time(dataset)
    training = is_of_kind[order[order < dataset.first_file_rows]]
    return min(float(part.mean()) for part in np.array_split(training, min(4, len(training))))


def _gaps(dataset: Dataset) -> dict[str, Mask]:
    raw = {name: one.is_missing for name, one in dataset.raw.items()}
    kinds = {name: one.codes == len(one.levels) for name, one in dataset.categorical.items()}
    return raw | kinds | {name: np.isnan(values) for name, values in dataset.numeric.items()}


def _share_cut_off(dataset: Dataset, values: Floats) -> float | None:
    """Another season or site may lack the extremes too, but its values thin out before they end."""
    if not dataset.test_file_rows:
        return None
    training, tested = np.split(values, [dataset.first_file_rows])
    is_beyond = training > tested.max()
    share, kept = float(is_beyond.mean()), np.sort(training[~is_beyond])
    units = [len(training), len(tested)]
    if dataset.group is not None:
        units = [len(np.unique(one)) for one in np.split(dataset.series, [len(training)])]
    if share < max(EXTREME, EXPECTED / min(units)) or len(kept) < 4 * EXPECTED:
        return None
    if _lasting_share(dataset, values > tested.max()) < share / 3:
        return None
    near = kept[-max(AT_EDGE * len(kept) // len(tested), AT_EDGE) :][0]
    is_graded = len(np.unique(tested[tested >= near])) >= AT_CAP
    is_sharp = np.mean(tested >= near) >= AS_DENSE * np.mean(kept >= near)
    return share if is_graded and is_sharp else None


def _origin_of_cap(values: Floats, levels: Floats, counts: Ints) -> str | None:
    """Only a cap that was computed from these very values. A scale may well have a top."""
    cap, piled = levels[-1], counts[-1]
    if len(levels) < 4 * EXPECTED or piled < max(AT_CAP, PILE * counts[-AT_CAP:-1].max()):
        return None
    low, high = np.quantile(values, [0.25, 0.75])
    if _is_round(cap):
        return None
    if np.isclose(cap, high + np.array([1.5, 3]) * (high - low), rtol=1e-6).any():
        return "the usual fence for outliers"
    if any(abs(piled - share * len(values)) <= 1 for share in PERCENTILES):
        return f"its top {piled / len(values):.1%}"
    return "no whole number, unlike the rest" if cap % 1 and not (levels[:-1] % 1).any() else None


def _origin_of_two_caps(levels: Floats, counts: Ints) -> str | None:
    """Ties make a cap take more than its percentile. The same share at both ends still shows it."""
    if len(levels) < 4 * EXPECTED or all(map(_is_round, levels[[0, -1]])):
        return None
    ends = counts[[0, -1]]
    beside = np.array([np.median(counts[1:AT_CAP]), np.median(counts[-AT_CAP:-1])])
    if (ends < np.maximum(AT_CAP, PILE * beside)).any():
        return None
    for share in PERCENTILES:
        cut = share * counts.sum()
        if ((cut - 1 <= ends) & (ends <= min(cut + counts[1:-1].max() + 1, 2 * cut))).all():
            return f"about its top {share:.1%}, as its lowest value is at the bottom"
    return None


def _is_round(value: float) -> bool:
    return value == float(f"{value:.{ROUND}g}")
