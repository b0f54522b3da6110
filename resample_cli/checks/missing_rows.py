"""Test sets that lack a class, or the rows on which a model was unsure, or sure and wrong."""

from collections.abc import Iterator, Sequence

import numpy as np

from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.records import Dataset, Finding, Floats, Mask, Outcomes, Rule
from resample_cli.report import Code
from resample_cli.text.phrases import listing, quoted

# A class of which a model expects so many rows is not absent by chance.
EXPECTED_ROWS = 10
# An edge is sharp if so many different scores beside it span under this share of the empty band.
AT_EDGE, SHARP = 20, 0.2
# People put the ends of such a band at multiples of this.
CUT_STEP = 0.05
# Errors end abruptly if the last so many come at this share of the rate that the model expects,
# and as many more would be expected just beyond. Any model errs near 0.5, so that must be far off.
LAST_ERRORS, AS_EXPECTED, LEAST_SURE = 20, 0.7, 0.65
# Of a regression's largest errors, the last 20 span more than the 60 before them, by a factor of
# about 2 if they are normal. After a cut, the factor is under this.
CUT_SPAN = 0.5
# Or under this, if the largest errors of either sign agree to within this share.
MIRRORED_SPAN, MIRRORED = 0.75, 0.01


def missing_row_doubts(board: Scoreboard, rules: Sequence[Rule]) -> Iterator[Finding]:
    """A model that is fitted here is asked about every row. A --where is the user's own choice."""
    yield from _lost_class_doubts(board)
    yield from _unjudged_class_doubts(board.design.dataset, rules)
    origins = board.design.dataset.origins.values()
    if board.design.plan.train_size or any(origin.unselected for origin in origins):
        return
    for name, held_out in board.held_outs.items():
        outcomes = held_out.repeats[0].outcomes
        if not outcomes.class_count and (size := _cut_of_errors(outcomes)):
            yield Finding(
                Code.UNEQUAL_SELECTION,
                f"{quoted(name)} has many errors of just under {size:.3g}, in both directions, and "
                "none larger. Its worst rows seem to have been removed, as for bad data.",
                remedy="Keep those rows, and correct only targets that were checked without it.",
                models=[name],
            )
        if outcomes.class_count != 2 or outcomes.probabilities is None:
            continue
        chances = outcomes.probabilities[:, 1]
        if band := _empty_band(chances) or _band_between_round_cuts(chances):
            yield Finding(
                Code.UNEQUAL_SELECTION,
                f"{quoted(name)} has no probability between {band[0]:.2f} and {band[1]:.2f}, but "
                "many just outside. The rows that it was unsure of seem to have been left out.",
                remedy="Keep those rows, unless it also hands them on where it is served.",
                models=[name],
            )
        elif edge := _edge_of_errors(chances, outcomes.truth == 1):
            yield Finding(
                Code.UNEQUAL_SELECTION,
                f"{quoted(name)} is often wrong up to a probability of {edge:.2f}, and never above "
                "it. Its worst errors seem to have been removed, as by cleaning the labels.",
                remedy="Keep those rows, and correct only labels that were checked without it.",
                models=[name],
            )


def _lost_class_doubts(board: Scoreboard) -> Iterator[Finding]:
    """A mean over the classes leaves out a class that no tested row has."""
    names = [one.name for one in board.metrics if not one.is_default]
    means = [name for name in names if name == "balanced_accuracy" or name.endswith("_macro")]
    for name, held_out in board.held_outs.items() if means else ():
        outcomes = held_out.repeats[0].outcomes
        # Among bare labels that were made elsewhere, a stray one may be a word such as ERROR.
        if outcomes.probabilities is not None:
            expected = outcomes.probabilities.sum(axis=0)
        elif board.design.dataset.features:
            expected = np.bincount(outcomes.predicted, minlength=outcomes.class_count)
        else:
            continue
        is_absent = np.bincount(outcomes.truth, minlength=outcomes.class_count) == 0
        for label in np.flatnonzero(is_absent):
            is_expected = bool(expected[label] >= EXPECTED_ROWS)
            # A rare class may be absent by chance. But it is the hardest, so the mean is too high.
            is_known = expected[label] > 0 or board.design.plan.train_size > 0
            if not is_expected and not (is_known and len(board.design.plan.splits) == 1):
                continue
            although = f", although {quoted(name)} expects about {expected[label]:,.0f}"
            yield Finding(
                Code.UNEQUAL_SELECTION,
                f"No tested row is of the class {quoted(outcomes.target.class_names[label])}"
                f"{although * is_expected}. So {listing(means, 3)} says nothing of that class.",
                remedy="Test on rows of every class.",
                models=[name],
                metrics=means,
                is_only_for_bounds=not is_expected,
            )


def _unjudged_class_doubts(dataset: Dataset, rules: Sequence[Rule]) -> Iterator[Finding]:
    """A * over the target stands for the table's classes, but a trained model may have more."""
    target = dataset.target
    of_classes = [
        one for one in rules if one.is_of_every_subgroup and one.left.column == target.name
    ]
    if not of_classes or not dataset.features:
        return
    counts = np.bincount(target.values, minlength=len(target.class_names)) if target.classes else ()
    if absent := [
        name for name, count in zip(target.class_names, counts, strict=True) if not count
    ]:
        yield Finding(
            Code.UNEQUAL_SELECTION,
            f"No tested row is of the class {listing(map(quoted, absent), 4)}, so a rule on every "
            f"{quoted(target.name)} leaves that out.",
            remedy="Test on rows of every class.",
            column=target.name,
            rules=of_classes,
        )


def _empty_band(chances: Floats) -> tuple[float, float] | None:
    """Two clusters thin out towards each other. A cut on confidence has sharp, mirrored edges."""
    if ((chances > 0.45) & (chances < 0.55)).any():
        return None
    below, above = np.unique(chances[chances < 0.5]), np.unique(chances[chances > 0.5])
    if min(len(below), len(above)) < 2 * AT_EDGE:
        return None
    low, high = float(below[-1]), float(above[0])
    dense, sparse = sorted([low - below[-AT_EDGE], above[AT_EDGE - 1] - high])
    room = min(high - low, low, 1 - high)
    # The rarer class has few rows at its edge, so the other edge must then be the sharper.
    is_sharp = sparse < SHARP * room or (dense < SHARP * room / 2 and sparse < room / 2)
    return (low, high) if is_sharp and abs(low + high - 1) < sparse / 2 else None


def _band_between_round_cuts(chances: Floats) -> tuple[float, float] | None:
    """A band round another threshold than 0.5 is not mirrored, but somebody chose its ends."""
    values = np.unique(chances)
    if len(values) < 4 * AT_EDGE:
        return None
    last = AT_EDGE + int(np.diff(values[AT_EDGE:-AT_EDGE]).argmax())
    low, high = values[last : last + 2].tolist()
    spans = low - values[last - AT_EDGE], values[last + 1 + AT_EDGE] - high
    off_round = -low % CUT_STEP, high % CUT_STEP
    are_round = (np.array(off_round) < np.minimum(spans, CUT_STEP) / 4).all()
    is_sharp = max(spans) < (high - low) / 2 and min(spans) < SHARP * min(high - low, low, 1 - high)
    is_inside = low > CUT_STEP / 2 and high < 1 - CUT_STEP / 2
    return (low, high) if are_round and is_sharp and is_inside else None


def _edge_of_errors(chances: Floats, is_second: Mask) -> float | None:
    """The errors of a model that is merely too modest thin out before they end."""
    for sureness, is_wrong in ((chances, ~is_second), (1 - chances, is_second)):
        wrong = np.sort(sureness[is_wrong])[-LAST_ERRORS:]
        if len(wrong) < LAST_ERRORS or wrong[0] < LEAST_SURE:
            continue
        first, edge, risks = wrong[0], wrong[-1], 1 - sureness
        before = risks[(first <= sureness) & (sureness <= edge)]
        beyond = risks[(edge < sureness) & (sureness <= (1 + edge) / 2)]
        # A model that errs in most of its less sure rows only has its threshold in the wrong place.
        is_fair = is_wrong[(sureness > 0.5) & (sureness <= edge)].mean() < 0.5
        if is_fair and AS_EXPECTED * before.sum() <= LAST_ERRORS <= beyond.sum():
            return float(edge)
    return None


def _cut_of_errors(outcomes: Outcomes) -> float | None:
    """Errors that have thinned out, as those of a uniform noise have not, and then end at once."""
    errors = outcomes.truth - outcomes.predicted
    sizes = np.sort(np.abs(errors))[::-1]
    if len(sizes) < 16 * LAST_ERRORS or len(np.unique(outcomes.truth)) < 4 * LAST_ERRORS:
        return None
    edge, near, far = sizes[[0, LAST_ERRORS, 4 * LAST_ERRORS]]
    last = errors[np.abs(errors) > near]
    is_two_sided = min(np.sum(last > 0), np.sum(last < 0)) >= LAST_ERRORS / 5
    is_graded = len(np.unique(last.round(9))) > LAST_ERRORS / 2
    has_thinned_out = np.sum(sizes < edge - far) > 2 * 4 * LAST_ERRORS
    is_mirrored = abs(errors.max() + errors.min()) < MIRRORED * edge
    is_sharp = edge - near < (MIRRORED_SPAN if is_mirrored else CUT_SPAN) * (near - far)
    return float(edge) if is_two_sided and is_graded and has_thinned_out and is_sharp else None
