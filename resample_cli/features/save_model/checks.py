"""Holds the model that is to be saved against the fits that were tested."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from resample_cli.engine.cache.watch import Watch
from resample_cli.engine.fitting.outputs import predicted_by, probabilities_by
from resample_cli.engine.probes.batches import batch_faults, batch_of
from resample_cli.engine.probes.faults import (
    fault_findings,
    may_run_own_code,
)
from resample_cli.features.save_model.reloading import reloading_doubts
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.records import Finding, Floats, Ints, Outcomes, Predictions, Target
from resample_cli.records.data import Subgroup
from resample_cli.report import Code
from resample_cli.steps.study import Study
from resample_cli.text.phrases import quoted

# A refit is spoilt if it errs so many times as much, and in more rows by so many standard errors.
SPOILT, LEAD = 1.25, 4
# A refit's mean probability of the rarer class has shifted from this share of the tested fits'.
SHIFTED = 0.2

_UNSTABLE = "Look for a wrong value in its latest training rows, and for a fit that is unstable."
_AS_TRAINED = "Test it as it is to be trained, with one setting and the real shares of the classes."


def serving_doubts(
    name: str, pipeline: Any, frame: pd.DataFrame, target: Target, written: Collection[str]
) -> list[Finding]:
    """Whether it predicts the same row by row, in a new process, and on another machine.

    `written` has the absolute path of each file that its fit wrote.
    """
    answer = probabilities_by if hasattr(pipeline, "predict_proba") else predicted_by

    def predict(rows: pd.DataFrame) -> Any:
        return answer(pipeline, rows, target, len(rows))

    # A pipeline that cannot predict at all must not be saved.
    with (prediction := Watch()).watching():
        predict(frame)
    for path in prediction.opened:
        if str(Path(path).absolute()) in written:
            message = f"{quoted(name)} keeps a part of what it learns in {quoted(path)}."
            remedy = "Keep that on `self`, since the saved model does not include other files."
            return [Finding(Code.MODEL_DIFFERS, message, remedy=remedy, models=[name])]
    # A library's model differs by batch at most in how it breaks ties.
    if not may_run_own_code(pipeline):
        return []
    batch = batch_of(frame.take, np.arange(len(frame)))
    answers: list[Callable[[pd.DataFrame], Any]] = [predict]
    if answer is probabilities_by:
        # Labels may be cut at a quantile of the batch, although the probabilities are steady.
        answers.append(lambda rows: predicted_by(pipeline, rows, target, len(rows)))
    faults = fault_findings(name, batch_faults(answers, batch))
    return faults or reloading_doubts(name, pipeline, batch)


def refit_doubts(
    name: str, pipeline: Any, frame: Any, tested: Predictions, study: Study, board: Scoreboard
) -> list[Finding]:
    """For a model that has learned from more rows than any tested fit, among them these."""
    held_out = tested.outcomes
    own = replace(held_out, predicted=predicted_by(pipeline, frame, held_out.target, len(frame)))
    named = (rule.left.subgroup for rule in study.rules if rule.subject == name)
    spoilt = (
        doubt
        for subgroup in dict.fromkeys([None, *named])
        if len(lines := _lines_of(subgroup, tested, study))
        for doubt in _spoilt(name, own.take(lines), held_out.take(lines), _where(subgroup))
    )
    found = [*islice(spoilt, 1), *_shifted_labels(name, own, tested, study, board)]
    if held_out.probabilities is not None:
        risks = probabilities_by(pipeline, frame, held_out.target, len(frame))
        found += [
            *_lost_skill(name, risks, held_out),
            *_shifted_risks(name, risks, held_out, study),
        ]
    return found


def _lines_of(subgroup: Subgroup, tested: Predictions, study: Study) -> Ints:
    if subgroup is None:
        return np.arange(len(tested.rows))
    column = study.dataset.subgroups[subgroup[0]]
    code = [*column.names, subgroup[1]].index(subgroup[1])
    return np.flatnonzero(column.codes[tested.rows] == code)


def _where(subgroup: Subgroup) -> str:
    return "" if subgroup is None else f" where {quoted(subgroup[0])} is {quoted(subgroup[1])}"


def _spoilt(name: str, refit: Outcomes, outcomes: Outcomes, where: str) -> list[Finding]:
    """A model that learned from these rows should not do worse on them than one that did not."""
    errors = np.array([refit.errors, outcomes.errors])
    if not np.isfinite(errors[0]).all():
        message = f"Fitted again to be saved, {quoted(name)} predicts NaN or infinity."
        return [Finding(Code.MODEL_DIFFERS, message, remedy=_UNSTABLE, models=[name])]
    # A few wild targets are missed by both, and must not hide the other rows.
    own, held_out = errors if outcomes.class_count else errors.clip(max=np.quantile(errors, 0.8))
    signs = np.sign(own - held_out)
    if own.mean() <= SPOILT * held_out.mean() or signs.sum() <= LEAD * np.abs(signs).sum() ** 0.5:
        return []
    return [
        Finding(
            Code.MODEL_DIFFERS,
            f"Fitted again to be saved, {quoted(name)} has a typical error of {own.mean():.3g} on "
            f"its own latest training rows{where}, and the tested fits had {held_out.mean():.3g}.",
            remedy=_UNSTABLE,
            models=[name],
        )
    ]


def _lost_skill(name: str, own: Floats, held_out: Outcomes) -> Iterator[Finding]:
    """Where a class is rare, a useless model has nearly the labels of a good one.

    So this holds the Brier scores against each other, and against that of a constant guess.
    """
    assert held_out.probabilities is not None
    truth = held_out.truth[:, None] == np.arange(held_out.class_count)
    refit, tested, guess = (
        ((truth - said) ** 2).sum(axis=1) for said in (own, held_out.probabilities, truth.mean(0))
    )
    loss, error = np.mean(refit - tested), np.std(refit - tested) / np.sqrt(len(refit))
    skill = np.mean(guess - tested)
    if skill > 0 and loss > max(skill / 2, LEAD * error):
        yield Finding(
            Code.MODEL_DIFFERS,
            f"Fitted again to be saved, {quoted(name)} has lost {min(loss / skill, 1):.0%} of the "
            "tested fits' lead over a constant guess in the Brier score, even on its own training "
            "rows.",
            remedy="Look for a fit that is unstable, and for code that treats a larger table "
            "otherwise.",
            models=[name],
        )


def _shifted_labels(
    name: str, own: Outcomes, tested: Predictions, study: Study, board: Scoreboard
) -> Iterator[Finding]:
    """Other shares of the classes, or another setting, can move a score across its bound."""
    metrics, held_out = {metric.name: metric for metric in study.metrics}, tested.outcomes
    if (positive := held_out.target.positive) is None:
        return
    signs = (own.predicted == positive).astype(int) - (held_out.predicted == positive)
    if abs(signs.sum()) <= LEAD * np.abs(signs).sum() ** 0.5:
        return
    for rule in study.rules:
        metric = metrics.get(rule.left.measure)
        # A forest knows its own rows, which can only improve a metric that has a direction.
        if metric is None or metric.reads != "labels" or not metric.has_direction:
            continue
        if rule.subject != name or rule.left.gap or rule.is_of_two_subgroups:
            continue
        lines = _lines_of(rule.left.subgroup, tested, study)
        if not len(lines) or any(term.model not in board.held_outs for term in rule.terms):
            continue
        score = metric.score(own.take(lines))
        scores = [score if one.model == name else board.score(one).estimate for one in rule.terms]
        if not rule.holds(scores):
            yield Finding(
                Code.MODEL_DIFFERS,
                f"Fitted again to be saved, {quoted(name)} predicts the positive class far "
                f"{'more' if signs.sum() > 0 else 'less'} often than when it was tested, and has "
                f"a {metric.name} of {score:.3g} on its own rows{_where(rule.left.subgroup)}.",
                remedy=_AS_TRAINED,
                rules=[rule],
            )


def _shifted_risks(name: str, own: Floats, held_out: Outcomes, study: Study) -> Iterator[Finding]:
    """Knowing its rows makes a model's probabilities sharper, but leaves their mean."""
    assert held_out.probabilities is not None
    if (positive := held_out.target.positive) is None:
        return
    refit, tested = own[:, positive], held_out.probabilities[:, positive]
    shift, error = abs(np.mean(refit - tested)), np.std(refit - tested) / np.sqrt(len(refit))
    metrics = [metric.name for metric in study.metrics if metric.reads == "probabilities"]
    if metrics and shift > max(LEAD * error, SHIFTED * min(tested.mean(), 1 - tested.mean())):
        yield Finding(
            Code.MODEL_DIFFERS,
            f"Fitted again to be saved, {quoted(name)} has a mean probability of "
            f"{refit.mean():.3g} on its own rows, where the tested fits had {tested.mean():.3g}.",
            remedy=_AS_TRAINED,
            models=[name],
            metrics=metrics,
        )


def differences(name: str, pipeline: Any, frame: Any, tested: Predictions) -> list[Finding]:
    outcomes = tested.outcomes
    asked = pipeline, frame, outcomes.target, len(frame)
    tolerance = 1e-6 * float(np.abs(outcomes.predicted).max())
    differs = ~np.isclose(predicted_by(*asked), outcomes.predicted, 1e-6, tolerance)
    if outcomes.probabilities is not None:
        differs |= (np.abs(probabilities_by(*asked) - outcomes.probabilities) > 1e-4).any(axis=1)
    if not differs.any():
        return []
    message = (
        f"Fitted again to be saved, {quoted(name)} predicts {int(differs.sum()):,} of the "
        f"{len(differs):,} test rows otherwise than it did when it was tested. Give all its "
        "randomness a seed, or gate the saved file itself with `resample holdout`."
    )
    return [Finding(Code.MODEL_DIFFERS, message, models=[name])]
