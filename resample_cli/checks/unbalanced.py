"""Accuracy where one class has most of the rows, so that a constant guess scores well."""

from collections.abc import Iterator, Sequence

from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics import Metric
from resample_cli.records import Finding, Rule, Target
from resample_cli.records.data import UNBALANCED
from resample_cli.report import Code
from resample_cli.text.phrases import quoted


def _is_accuracy(metric: Metric) -> bool:
    return metric.counts_right_rows and metric.task == "classification"


def accuracy_notes(target: Target, metrics: Sequence[Metric]) -> Iterator[Finding]:
    name, share = target.largest_class()
    if _is_accuracy(metrics[0]) and share >= UNBALANCED:
        yield Finding(
            Code.UNBALANCED_ACCURACY,
            f"{share:.1%} of the rows are {quoted(name)}, so always saying so has an accuracy of "
            f"{share:.3f}.",
            remedy="Put balanced_accuracy, f1 or roc_auc first.",
            is_only_a_note=True,
        )


def accuracy_doubts(board: Scoreboard, rules: Sequence[Rule]) -> Iterator[Finding]:
    """One for each rule that always predicting the largest class would meet."""
    for rule in rules:
        term = next(term for term in rule.terms if term.model == rule.subject)
        if term.model not in board.held_outs or term.gap or rule.is_of_two_subgroups:
            continue
        evaluation = board.evaluation(term)
        if not _is_accuracy(evaluation.metric) or not len(evaluation.held_out.distinct_rows):
            continue
        name, share = board.design.dataset.outcome.largest_class(evaluation.held_out.distinct_rows)
        constant = share if evaluation.metric.higher_is_better else 1 - share
        others = (one for one in rule.terms if one != term and one.model in board.held_outs)
        scores = {term: constant} | {one: board.score(one).estimate for one in others}
        if share >= UNBALANCED and rule.holds([scores.get(one) for one in rule.terms]):
            yield Finding(
                Code.UNBALANCED_ACCURACY,
                f"{share:.1%} of the rows are {quoted(name)}, so always saying so would meet "
                f"{quoted(rule.text)}.",
                remedy="Gate balanced_accuracy, f1 or roc_auc instead.",
                rules=[rule],
            )
