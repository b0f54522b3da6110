"""A model that ranks well may still give every row one label, which no rule on its scores sees."""

from collections.abc import Iterator, Sequence

import numpy as np

from resample_cli.engine.model import Model
from resample_cli.records import Finding, Outcomes, Rule
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# It takes so many rows of the other class to be sure that none would be found.
FEWEST_OTHERS = 100


def one_label_doubts(model: Model, outcomes: Outcomes, rules: Sequence[Rule]) -> Iterator[Finding]:
    """A sound model may never predict a rare class, unless it was given a threshold for that."""
    own = [rule for rule in rules if rule.subject == model.name]
    if not own or outcomes.class_count != 2 or outcomes.probabilities is None or model.is_constant:
        return
    if np.ptp(outcomes.predicted) or not np.ptp(outcomes.probabilities[:, 0]):
        return
    label = int(outcomes.predicted[0])
    is_other = outcomes.truth != label
    # Repeats test a row several times.
    if min(is_other.sum(), np.sum(outcomes.target.values != label)) < FEWEST_OTHERS:
        return
    name = outcomes.target.class_names[label]
    said = f"{quoted(model.name)} predicts {quoted(name)} in every row"
    if model.threshold is not None and model.threshold != 0.5:
        message, remedy = f"With its threshold of {model.threshold:g}, {said}.", "Choose another."
    elif is_other.mean() > 0.6:
        message = f"{said}, although {is_other.mean():.0%} are of the other class."
        remedy = "Check how its probabilities are made."
    else:
        return
    yield Finding(Code.MODEL_DIFFERS, message, remedy=remedy, models=[model.name], rules=own)
