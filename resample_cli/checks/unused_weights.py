"""A column that is named like sampling weights, and that the run does not use."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from resample_cli.inference.estimands.design import Design
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.records import Finding, Term, Weights
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# The weights must move the mean result by so many standard errors, and this share of its spread.
CLEARLY, LEAST_SHIFT = 4, 0.1


def unbalancing_weight_doubts(design: Design) -> Iterator[Finding]:
    """Weights that undo a balancing of the classes show that the real rows are not balanced."""
    target = design.dataset.target
    for name, weights in design.suspects.weights.items() if target.classes is not None else ():
        real = np.bincount(target.values, weights) / weights.sum()
        label = int(real.argmax())
        if 1 - real[label] < (1 - (share := np.mean(target.values == label))) / 2:
            yield Finding(
                Code.UNEVEN_WEIGHTS,
                f"The class {quoted(target.class_names[label])} has {share:.0%} of the rows, but "
                f"{real[label]:.0%} of {quoted(name)}, which is not used.",
                advice=[{"weight": name}],
                remedy="Declare a column of those values as the weight.",
                column=name,
            )


def weighted_result_doubts(board: Scoreboard) -> Iterator[Finding]:
    """The results of the heavy rows differ from those of the others."""
    for column, weights in board.design.suspects.weights.items():
        for name, held_out in board.held_outs.items():
            own = held_out.repeats[0]
            results, shares = own.outcomes.errors, weights[own.rows] / weights[own.rows].mean()
            shifts = (shares - 1) * (results - results.mean())
            least = max(CLEARLY * shifts.std() / np.sqrt(len(shifts)), LEAST_SHIFT * results.std())
            is_shifted = abs(shifts.mean()) > least
            flattered = [] if is_shifted else _flattered(board, name, Weights(column, weights))
            if is_shifted or flattered:
                yield Finding(
                    Code.UNEVEN_WEIGHTS,
                    f"{quoted(column)} is not used, but would clearly change the score of "
                    f"{quoted(name)}.",
                    advice=[{"weight": column}],
                    remedy="Declare a column of those values as the weight.",
                    column=column,
                    models=[name],
                    metrics=flattered,
                )


def _flattered(board: Scoreboard, model: str, weights: Weights) -> list[str]:
    """The metrics that these weights would take beyond the worse end of their interval."""
    own = board.held_outs[model].repeats[0]
    target = replace(own.outcomes.target, weights=weights)
    weighted, found = replace(own.outcomes, target=target, rows=own.rows), []
    for metric in board.metrics:
        if metric.function or metric.unit or not metric.has_direction:
            continue
        score = board.score(Term(metric.name, model))
        worst = score.low if metric.higher_is_better else score.high
        if worst is not None and score.estimate is not None:
            before, after = metric.score(own.outcomes), metric.score(weighted)
            found += [metric.name] * (metric.sign * (before - after) > abs(score.estimate - worst))
    return found
