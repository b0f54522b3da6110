"""A model that ranks well may still give useless labels, which no rule on its scores sees."""

from collections.abc import Iterator, Sequence

import numpy as np

from resample_cli.checks.baselines import relative_rules
from resample_cli.checks.rules import ONE_SIDED
from resample_cli.gates.binding import RuledModel
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics import METRICS
from resample_cli.records import Finding, Floats, Outcomes, Rule
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# It takes so many rows of the other class to be sure that none would be found.
FEWEST_OTHERS = 100
# Probabilities under 0.5 are far too timid if this share of as many rows is of the other class.
MOSTLY_OTHERS = 0.8
# Labels are far worse from these losses of accuracy and of balanced accuracy, in so many rows.
LOST = {"accuracy": 0.15, "balanced_accuracy": 0.03}
FEWEST_ROWS = 200
# Under another threshold, or with no gain of accuracy, this loss of balanced accuracy is enough.
LOST_BY_THRESHOLD = 0.1


def label_doubts(
    board: Scoreboard, models: Sequence[RuledModel], rules: Sequence[Rule]
) -> Iterator[Finding]:
    for model in (model for model in models if model.name in board.held_outs):
        predictions = board.held_outs[model.name].predictions
        # Repeats test a row several times.
        once = np.unique(predictions.rows, return_index=True)[1]
        yield from _one_label_doubts(model, predictions.outcomes.take(once), rules)
    yield from _worse_label_doubts(board, models, rules)


def _one_label_doubts(
    model: RuledModel, outcomes: Outcomes, rules: Sequence[Rule]
) -> Iterator[Finding]:
    """A sound model may never predict a rare class, unless it was given a threshold for that."""
    own = [rule for rule in rules if rule.subject == model.name]
    if not own or outcomes.class_count != 2 or outcomes.probabilities is None or model.is_constant:
        return
    if np.ptp(outcomes.predicted) or not np.ptp(outcomes.probabilities[:, 0]):
        return
    label = int(outcomes.predicted[0])
    is_other = outcomes.truth != label
    if is_other.sum() < FEWEST_OTHERS:
        return
    name = outcomes.target.class_names[label]
    said = f"{quoted(model.name)} predicts {quoted(name)} in every row"
    if model.threshold is not None and model.threshold != 0.5:
        message, remedy = f"With its threshold of {model.threshold:g}, {said}.", "Choose another."
    elif (likelier := int(np.sum(outcomes.probabilities[:, label] < 0.5))) >= FEWEST_OTHERS:
        message = f"{said}, although it finds the other class likelier in {likelier:,}."
        remedy = "Check how it turns probabilities into labels."
    elif is_other.mean() > 0.6:
        message = f"{said}, although {is_other.mean():.0%} are of the other class."
        remedy = "Check how its probabilities are made."
    elif (share := _share_of_least_sure(outcomes, label)) >= MOSTLY_OTHERS:
        message = (
            f"{said}, although {share:.0%} of the {FEWEST_OTHERS} rows to which it gives "
            "the other class most chance are of that class."
        )
        remedy = "Train it further, calibrate it, or give it a threshold."
    else:
        return
    yield Finding(Code.MODEL_DIFFERS, message, remedy=remedy, models=[model.name], rules=own)


def _share_of_least_sure(outcomes: Outcomes, label: int) -> float:
    """The share of the other class, in the rows with the lowest probability of this class."""
    least_sure = np.argsort(outcomes.ranking(label), kind="stable")[:FEWEST_OTHERS]
    return float(np.mean(outcomes.truth[least_sure] != label))


def _worse_label_doubts(
    board: Scoreboard, models: Sequence[RuledModel], rules: Sequence[Rule]
) -> Iterator[Finding]:
    """Weights that balance the classes cost accuracy too, but they gain balanced accuracy."""
    if not all(model.gives_labels for model in models):
        return
    thresholds = {model.name: model.threshold for model in models}
    of_labels = {metric.name for metric in board.metrics if metric.reads == "labels"}
    for rule, subject, baseline in relative_rules(rules):
        asked = of_labels & {one.left.measure for one in rules if one.subject == subject}
        # Flagging every row has a perfect recall.
        is_judged = len(asked) > 1 or not asked <= set(ONE_SIDED)
        if is_judged or not {subject, baseline} <= thresholds.keys() & board.held_outs:
            continue
        own, other = (board.held_outs[name].repeats[0].outcomes for name in (subject, baseline))
        if not own.class_count or len(own) < FEWEST_ROWS or baseline in board.constants:
            continue
        scores = {name: [METRICS[name].score(one) for one in (own, other)] for name in LOST}
        now, before = scores["balanced_accuracy"]
        is_cut_anew = thresholds[subject] != thresholds[baseline] or _are_cut_apart(own, other)
        is_no_trade = scores["accuracy"][0] <= scores["accuracy"][1]
        is_cut_worse = (is_cut_anew or is_no_trade) and before - now > LOST_BY_THRESHOLD
        if is_cut_worse or all(old - new > LOST[name] for name, (new, old) in scores.items()):
            yield Finding(
                Code.MODEL_DIFFERS,
                f"The labels of {quoted(subject)} have a balanced accuracy of {now:.2f}, against "
                f"{before:.2f} for {quoted(baseline)}, and no rule judges both kinds of error.",
                remedy="Check its threshold and class weights, or add a rule such as on `f1`.",
                rules=[rule],
                models=[subject],
            )


def _are_cut_apart(own: Outcomes, other: Outcomes) -> bool:
    """A file of predictions, or a model's own code, shows its threshold only in its labels."""
    if own.class_count != 2 or own.probabilities is None or other.probabilities is None:
        return False

    def possible_cuts(chances: Floats, labels: Floats) -> list[float]:
        return sorted([chances[labels == 0].max(initial=0), chances[labels == 1].min(initial=1)])

    first = possible_cuts(own.probabilities[:, 1], own.predicted)
    second = possible_cuts(other.probabilities[:, 1], other.predicted)
    return first[1] < second[0] or second[1] < first[0]
