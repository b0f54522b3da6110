"""Finds that a trained model has learned the tested rows, from its answers alone.

A flexible model bends towards the target of each training row, but only part of the way. So on
those rows its small bends point at what it still gets wrong. On new rows they are mostly noise.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from resample_cli.engine.given_model import GivenModel
from resample_cli.errors import USER_FAILURES
from resample_cli.records import Dataset, Finding, Floats, Plan, tested_lines
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# It takes so many rows, and reads up to so many. A column needs so many values to be nudged.
FEWEST_ROWS, MOST_ROWS, FEWEST_VALUES = 60, 600, 10
# Each row gets so many nudges and their opposites, of this share of the interquartile range.
NUDGES, SIZE = 2, 0.11
# A real pattern can be as fine, as on a map, but lies in few columns. So the columns are dealt
# into sets, and each set must show the bends. With too few, the categories are a set too.
SETS = 3
# A smooth model's tiny bends can follow its bias, with a far steeper slope than this.
STEEPEST = 4

# The predictions for some rows: a column of values, or a column for each of the target's classes.
Ask = Callable[[pd.DataFrame], Floats]


class Evidence(NamedTuple):
    # In standard errors: how much more the targets follow the bends than the rest of a prediction.
    z: float
    # The share of the squared error that the bends explain.
    share: float

    def reaches(self, least: "Evidence") -> bool:
        return self.z >= least.z and self.share >= least.share


OF_EACH_SET, OF_ALL_SETS = Evidence(1.5, 0.04), Evidence(3, 0.2)


def memorised_doubts(
    model: GivenModel, ask: Ask, dataset: Dataset, plan: Plan
) -> Iterator[Finding]:
    target, rows = dataset.target, np.unique(tested_lines(plan.splits)[0])
    if len(rows) < FEWEST_ROWS:
        return
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:MOST_ROWS])
    values = target.values[rows]
    truth = values[:, None] if target.classes is None else np.eye(len(target.class_names))[values]
    try:
        with warnings.catch_warnings(action="ignore"):
            share = _share_memorised(ask, model.query(dataset, rows), truth)
    except USER_FAILURES:
        # A model need not take made-up rows. If it fails on the real ones, its run says so.
        return
    if share:
        yield Finding(
            Code.DUPLICATE_ROWS,
            f"{quoted(model.name)} seems to have learned from the tested rows, or from rows very "
            "like them. At their exact values it bends towards their targets, which explains "
            f"{share:.0%} of its error on slightly changed rows.",
            remedy="Test it on rows that it has never seen.",
            models=[model.name],
        )


def _share_memorised(ask: Ask, frame: pd.DataFrame, truth: Floats) -> float:
    """0 unless the evidence is clear. For most sound models, the first set settles that."""
    places = [place for place in range(frame.shape[1]) if _can_be_nudged(frame.iloc[:, place])]
    others = [place for place in range(frame.shape[1]) if place not in places]
    if not places or (len(places) < SETS and not others):
        return 0.0

    def answers_to(copies: list[pd.DataFrame]) -> tuple[Floats, Floats]:
        asked = pd.concat([frame, *copies], ignore_index=True)
        answers = np.asarray(ask(asked), dtype=float).reshape(-1, *truth.shape)
        return answers[0], answers[1:].mean(axis=0)

    answers = []
    for first in range(min(SETS, len(places))):
        answers.append(answers_to(_nudged(frame, places[first::SETS])))
        if not _evidence(truth, *answers[-1]).reaches(OF_EACH_SET):
            return 0.0
    evidence = _evidence(truth, *np.mean(answers, axis=0))
    if not evidence.reaches(OF_ALL_SETS):
        return 0.0
    if len(places) < SETS:
        of_others = _evidence(truth, *answers_to(_swapped(frame, others)))
        return evidence.share if of_others.reaches(OF_EACH_SET) else 0.0
    return evidence.share


def _can_be_nudged(column: pd.Series) -> bool:
    is_number = isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf"
    return is_number and column.nunique() >= FEWEST_VALUES and _spread(column) > 0


def _spread(column: pd.Series) -> float:
    return float(column.quantile(0.75) - column.quantile(0.25))


def _nudged(frame: pd.DataFrame, places: Sequence[int]) -> list[pd.DataFrame]:
    """Copies in opposite pairs, so that a straight line has no bend. Values stay in their range."""
    random, copies = np.random.default_rng(places[0]), [frame.copy() for _ in range(2 * NUDGES)]
    for place in places:
        column = frame.iloc[:, place]
        values = column.to_numpy(float)
        room = np.minimum(values - column.min(), column.max() - values)
        steps = np.clip(random.normal(0, SIZE * _spread(column), (NUDGES, len(frame))), -room, room)
        if (column.dropna() % 1 == 0).all():
            steps = steps.round()
        for copy, step in zip(copies, [*steps, *-steps], strict=True):
            copy.isetitem(place, (values + step).astype(column.to_numpy().dtype))
    return copies


def _swapped(frame: pd.DataFrame, places: Sequence[int]) -> list[pd.DataFrame]:
    """Copies in which each row has one of these cells from another row."""
    random, copies = np.random.default_rng(0), [frame.copy() for _ in range(2 * NUDGES)]
    own = np.arange(len(frame))
    for copy in copies:
        chosen = random.choice(places, len(frame))
        for place in places:
            rows = np.where(chosen == place, random.permutation(own), own)
            copy.isetitem(place, frame.iloc[:, place].array.take(rows))
    return copies


def _evidence(truth: Floats, exact: Floats, nearby: Floats) -> Evidence:
    """Regress the targets on the nearby predictions, and then on the bends: exact − nearby.

    A model that is too timid everywhere has a first slope over 1, so the second must exceed that.
    """
    truth, bends, nearby = (one - one.mean(axis=0) for one in (truth, exact - nearby, nearby))
    usual = _slope(truth, nearby)
    errors, bends = truth - usual * nearby, bends - _slope(bends, nearby) * nearby
    usual = max(usual, 1.0)
    products = ((errors - usual * bends) * bends).sum(axis=1)
    if not products.any() or not errors.any():
        return Evidence(0.0, 0.0)
    left = errors - min(_slope(errors, bends), STEEPEST * usual) * bends
    return Evidence(
        float(products.sum() / np.linalg.norm(products)),
        float(1 - np.sum(left**2) / np.sum(errors**2)),
    )


def _slope(y: Floats, x: Floats) -> float:
    return float(np.sum(x * y) / max(np.sum(x**2), 1e-300))
