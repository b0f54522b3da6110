"""--permutations: the whole run again with the labels shuffled, tuning included."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from resample_cli.engine.model import Model
from resample_cli.features.search.outer import Standing, score_matrix
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.records import Failure, Finding, Plan, Predictions, Term
from resample_cli.report import Code, ModelPart, PermutationTest
from resample_cli.splits.schemes import Scheme, or_supplied
from resample_cli.steps.fit import FittedStudy
from resample_cli.steps.part import Part
from resample_cli.steps.schedule import Schedule, check_splits, fits_per_split, with_more_fits
from resample_cli.steps.study import Study
from resample_cli.text.formatting import percent
from resample_cli.text.phrases import quoted


def with_permutations(study: Study, schedule: Schedule) -> Schedule:
    """Refuse a permutation test that cannot be made, and count its fits."""
    count, plan = study.options.diagnosis.permutations, schedule.design.plan
    if count is None:
        return schedule
    if study.dataset.time is not None:
        reason = "rows in time order are not exchangeable, so shuffling them shows nothing"
        study.options.refuse(("permutations",), reason)
    study.metrics[0].require_direction("say whether a model beats chance")
    splits = count * len(plan.splits)
    check_splits(study, splits, round(splits * plan.test_size))
    fits = splits * sum(fits_per_split(study, schedule, model) for model in study.to_fit)
    warnings, alpha = list(schedule.warnings), 1 - schedule.design.level
    if 1 / (count + 1) > alpha + 1e-9:
        message = (
            f"With {count:,} permutations, p cannot fall to the {percent(alpha)} that would show "
            f"anything. Give at least --permutations {min(math.ceil(5 / alpha - 1e-9), 100_000)}."
        )
        warnings.append(Finding(Code.MISLEADING_TEST, message))
    return with_more_fits(study, replace(schedule, warnings=warnings), fits)


def permutation_tests(fitted: FittedStudy, scheme: Scheme) -> Part:
    """Test the first metric of each model on the board. All permutations share the workers."""
    fitter, board = fitted.fitter, fitted.board
    study, metric = fitter.study, board.metrics[0]
    count = study.options.diagnosis.permutations
    if count is None:
        return Part()
    from resample_cli.splits.permutations import Permutations

    permutations = Permutations(study.planner, study.planner.set_aside()[0])
    scheme = or_supplied(scheme, study.planner)
    plans = {str(number): permutations.plan(scheme, number) for number in range(count)}

    def standing_of(plan: Plan, predictions: Predictions) -> Standing:
        dataset = replace(study.dataset, target=predictions.outcomes.target)
        design = replace(board.design, dataset=dataset, plan=plan)
        return Standing.of(Evaluation(metric, HeldOut(predictions, design)))

    models = [model for model in study.to_run if model.name in board.held_outs]
    entries = [_entries(model, fitter.schedule) for model in models]
    found = iter(fitter.summarise([one for own in entries for one in own], plans, standing_of))
    tests, warnings = {}, []
    for model, own in zip(models, entries, strict=True):
        null = _null_scores(model, [next(found) for _ in own], fitter.schedule)
        observed = board.score(Term(metric.name, model.name)).estimate
        if isinstance(null, Failure) or not null or observed is None:
            reason = null.message if isinstance(null, Failure) else f"{metric.name} is undefined"
            message = f"{quoted(model.name)} has no permutation test: {reason}."
            warnings.append(Finding(Code.NO_PERMUTATION_TEST, message))
            continue
        # A tie must count as one, whatever order its sums were taken in.
        leads = metric.sign * (np.array(null) - observed)
        as_good = int(np.count_nonzero(leads >= -1e-12 * abs(observed)))
        tests[model.name] = PermutationTest(
            p=(1 + as_good) / (1 + len(null)),
            null_mean=float(np.mean(null)),
            count=len(null),
            metric=metric.name,
            shuffled=permutations.shuffled,
        )
    return Part.of_models({n: ModelPart(permutation=one) for n, one in tests.items()}, warnings)


def _entries(model: Model, schedule: Schedule) -> list[Model]:
    """What is fitted for a model: itself or, where `cv` chooses afterwards, each candidate."""
    if not model.searched or schedule.tunes_inside:
        return [model]
    return [model.fixed(index) for index in range(len(model.candidates))]


def _null_scores(
    model: Model, entries: Sequence[list[Standing] | Failure], schedule: Schedule
) -> list[float] | Failure:
    """The model's estimate in each permutation that has one. A failed candidate is in none."""
    failures = {index: one for index, one in enumerate(entries) if isinstance(one, Failure)}
    fitted = {index: one for index, one in enumerate(entries) if not isinstance(one, Failure)}
    if not fitted:
        return failures[0]
    scores = []
    for found in zip(*fitted.values(), strict=True):
        standings, chosen = dict(zip(fitted, found, strict=True)), 0
        if len(entries) > 1:
            assert schedule.tuner is not None
            matrix = score_matrix(model, schedule.design.plan, standings, failures)
            if matrix.is_undefined:
                continue
            chosen = schedule.tuner.choose(model, matrix)
        scores.append(standings[chosen].estimate)
    return [score for score in scores if math.isfinite(score)]
