"""Findings about a mean loss that rare, large errors decide."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from resample_cli.inference.estimands.errors import DOMINANT_ROWS
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics.scorers import LossScorer
from resample_cli.records import Finding, Floats, Rule, Term
from resample_cli.report import Code
from resample_cli.text.phrases import listing, quoted

# The room from which a user is told why the interval is so wide.
MUCH_ROOM = math.log(2)

Found = dict[tuple[str, str], Evaluation]


def tail_findings(board: Scoreboard, rules: Sequence[Rule]) -> Iterator[Finding]:
    """A doubt where a mean loss has no upper limit, and a note where its tail costs much width."""
    unbounded: Found = {}
    dominated: Found = {}
    wide: Found = {}
    for model in board.held_outs:
        # Beside rules, the report leaves out the metrics that nobody asked for.
        for metric in (metric for metric in board.metrics if not (rules and metric.is_default)):
            one = board.evaluation(Term(metric.name, model))
            if one.tail.may_have_no_mean:
                unbounded[model, metric.name] = one
            elif one.tail.room > 0 and _is_dominated(one):
                dominated[model, metric.name] = one
            elif one.tail.room > MUCH_ROOM and not metric.is_default:
                wide[model, metric.name] = one
    for found in (unbounded, dominated, wide):
        if found:
            concerned = [
                rule
                for rule in rules
                if any((term.model, term.measure) in found for term in rule.terms)
            ]
            # A metric that no rule rests on cannot make a gate wrong.
            is_doubt = found is unbounded and bool(concerned or not rules)
            yield Finding(
                Code.DOMINATED_LOSS,
                _wide_message(found) if found is wide else _dominated_message(found),
                models=list(dict.fromkeys(model for model, _ in found)),
                metrics=list(dict.fromkeys(metric for _, metric in found)),
                rules=concerned if is_doubt else [],
                is_only_a_note=not is_doubt,
            )


def _is_dominated(evaluation: Evaluation) -> bool:
    """k equal outliers alone give a mean the skewness 1/√k. It takes fewer to speak unasked."""
    rows = 2 if evaluation.metric.is_default else DOMINANT_ROWS
    is_large = len(evaluation.held_out.distinct_rows) >= 5 * DOMINANT_ROWS
    return (
        is_large and evaluation.tail.hill > 0.25 and evaluation.base.row_skewness(None) > rows**-0.5
    )


def _losses_by_row(evaluation: Evaluation) -> Floats:
    """Each row's loss, summed over the repeats.

    An unstable model's large errors come in only some repeats.
    """
    rows = evaluation.held_out.distinct_rows
    totals = np.zeros(len(rows))
    for repeat, scorer in evaluation.base.scorers.items():
        assert isinstance(scorer, LossScorer)
        np.add.at(
            totals, np.searchsorted(rows, evaluation.held_out.repeats[repeat].rows), scorer.losses
        )
    return totals


def _subject(found: Found) -> str:
    """The first model's metrics, and then the other models."""
    first = next(iter(found))[0]
    metrics = [metric for model, metric in found if model == first]
    others = dict.fromkeys(quoted(model) for model, _ in found if model != first)
    likewise = f", and likewise for {listing(others, 4)}" if others else ""
    return f"behind the {listing(metrics)} of {quoted(first)}{likewise}"


def _steadier(found: Found) -> str:
    """The metrics to recommend: none that this tail would mislead too."""
    first = next(iter(found.values()))
    tail = first.tail
    if not first.metric.is_of_errors:
        return "more rows"
    suits_mae = tail.is_squared and not tail._replace(is_squared=False).may_have_no_mean
    return "mae or median_ae" if suits_mae else "median_ae"


def _dominated_message(found: Found) -> str:
    losses = _losses_by_row(next(iter(found.values())))
    few = int(np.clip(math.ceil(len(losses) / 100), 2, DOMINANT_ROWS))
    share = np.partition(losses, -few)[-few:].sum() / losses.sum()
    return (
        f"{few} of {len(losses):,} rows make up {share:.0%} of the loss {_subject(found)}. "
        "A sample easily misses errors as rare as these, so the true score may be far worse. Check "
        f"those rows for mistakes, or use {_steadier(found)}."
    )


def _wide_message(found: Found) -> str:
    return (
        f"There is a long tail to the target or to the errors {_subject(found)}. The interval is "
        "wide because it leaves room for errors larger than any in this sample. For a narrower "
        f"one, use {_steadier(found)}."
    )
