"""The comparison of models that have predictions on the same rows."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from resample_cli.checks.constant_guess import constant_warnings
from resample_cli.errors import InputError
from resample_cli.inference import textbook
from resample_cli.inference.comparisons.paired_tests import Pair
from resample_cli.inference.comparisons.pairwise import PairTests
from resample_cli.inference.comparisons.verdict import verdict_of
from resample_cli.inference.estimands.design import Design
from resample_cli.inference.estimands.undefined import ranking_obstacle, why_undefined
from resample_cli.inference.methods import TESTS, default_test, run_test, why_invalid
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.inference.subgroups import why_too_small
from resample_cli.metrics import Metric
from resample_cli.options.groups import ComparisonOptions
from resample_cli.records import Rule, Term
from resample_cli.report import Comparison, Contents, Interval, Omnibus
from resample_cli.steps.part import Part


def compared_metric(
    design: Design, metrics: Sequence[Metric], rules: Sequence[Rule], options: ComparisonOptions
) -> Metric:
    """The first metric or, where the user named none, the first that a rule needs and can rank."""
    if not any(metric.is_default for metric in metrics):
        return metrics[0]
    by_name = {metric.name: metric for metric in metrics}
    for rule in sorted(rules, key=lambda rule: not rule.is_of_two_models):
        metric = by_name[rule.left.measure]
        suits_the_test = options.test is None or TESTS[options.test].suits(metric)
        if metric.has_direction and suits_the_test and not ranking_obstacle(design, metric):
            return metric
    return metrics[0]


def choose_test(design: Design, metric: Metric, options: ComparisonOptions) -> str:
    """The test that --test asks for, if it is valid here, or without --test the default."""
    metric.require_direction("rank models")
    obstacle = ranking_obstacle(design, metric)
    if obstacle is not None:
        raise _undefined(metric, obstacle)
    usual = default_test(design, metric)
    if options.test is None:
        return usual
    reason = why_invalid(TESTS[options.test], design.conditions, metric)
    if reason is not None:
        raise InputError(
            f"--test {options.test} does not apply: {reason}.",
            f"Leave --test out to get {usual}, or change the plan or the first --metric.",
        )
    return options.test


def differences(board: Scoreboard, metric: Metric, baseline: str | None) -> Iterator[Interval]:
    """Those of the pairs that are compared, by the default test."""
    test = default_test(board.design, metric)
    for pair in combinations(board.held_outs, 2):
        if baseline in (None, *pair):
            first, second = (board.evaluation(Term(metric.name, model)) for model in pair)
            yield run_test(test, Pair(first, second)).interval()


def compare_models(
    board: Scoreboard,
    metric: Metric,
    baseline: str | None,
    options: ComparisonOptions,
    rules: Sequence[Rule],
    caveat: str | None,
) -> Part:
    """Test the pairs of models by one metric, and give the verdict.

    `rules` and `caveat` shape the verdict's words: see `verdict_of`.
    """
    test = choose_test(board.design, metric, options)
    evaluations = {model: board.evaluation(Term(metric.name, model)) for model in board.held_outs}
    if all(math.isnan(entry.shown.estimate) for entry in evaluations.values()):
        if metric is not board.metrics[0]:
            # A rule chose this metric. That rule fails, and says why.
            return Part()
        raise _undefined(metric, why_undefined(next(iter(evaluations.values()))))
    counts_right_rows = default_test(board.design, metric) == "mcnemar" and TESTS[test].ranks_models
    pair_tests = PairTests(
        metric=metric.name,
        sign=metric.sign,
        estimates={model: entry.shown.estimate for model, entry in evaluations.items()},
        per_split={model: entry.scores for model, entry in evaluations.items()},
        test=test,
        run=lambda a, b: run_test(test, Pair(evaluations[a], evaluations[b])),
        options=options,
        level=board.design.level,
        baseline=baseline,
        # An interval for the next stretch holds 0 even for a lead that is no luck.
        is_in_order_of_simplicity=not board.design.is_of_next_stretch,
        special_omnibus=partial(_cochran, board, metric) if counts_right_rows else None,
    )
    verdict = verdict_of(pair_tests, rules, caveat)
    warnings = [
        *pair_tests.warnings(),
        *constant_warnings(verdict.best, board.held_outs[verdict.best], metric),
    ]
    comparisons = [
        _with_subgroups(pair, board) if (baseline or verdict.best) in (pair.a, pair.b) else pair
        for pair in pair_tests.comparisons
    ]
    contents = Contents(omnibus=pair_tests.omnibus, comparisons=comparisons, verdict=verdict)
    return Part(contents, warnings)


def _with_subgroups(pair: Comparison, board: Scoreboard) -> Comparison:
    """With the difference within each subgroup that is large enough to judge."""
    slices = {}
    for name, column in board.design.dataset.subgroups.items():
        for value in column.occurring:
            terms = (Term(pair.metric, model, (name, value)) for model in (pair.a, pair.b))
            first, second = map(board.evaluation, terms)
            if why_too_small(first) is None and why_too_small(second) is None:
                test = default_test(board.design, first.metric)
                slices[f"{name}={value}"] = run_test(test, Pair(first, second)).interval()
    return pair.model_copy(update={"slices": slices})


def _cochran(board: Scoreboard, metric: Metric) -> Omnibus:
    outcomes = [held_out.predictions.outcomes for held_out in board.held_outs.values()]
    statistic, p = textbook.cochran_q(1.0 - np.array(list(map(metric.are_wrong, outcomes))))
    return Omnibus(test="cochran-q", statistic=statistic, p=p)


def _undefined(metric: Metric, reason: str) -> InputError:
    return InputError(
        f"Models cannot be compared by {metric.name}: {reason}.",
        "Mend that, or put another metric first with --metric.",
    )
