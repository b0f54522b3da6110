"""--repeats auto: the default's repeats in order, until more would change nothing."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from resample_cli.features.auto_repeats.earlier_fits import RememberingFitter
from resample_cli.gates.judge import judge
from resample_cli.gates.measure import measure
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.options.values import AUTO, FIVE_BY_TWO
from resample_cli.records import Floats, Plan, Rule
from resample_cli.records.finding import distinct
from resample_cli.report import Interval
from resample_cli.steps.fit import FittedStudy, Fitter
from resample_cli.steps.judge import findings_in
from resample_cli.steps.schedule import (
    MAIN,
    Schedule,
    check_kept_candidates,
    numbers_per_prediction,
)
from resample_cli.steps.study import Study
from resample_cli.text.phrases import counted

# A rule is clear if it would be decided the same with an interval this many times as wide.
CLEAR = 2
# Without rules: the share of its half-width by which the last repeat may have moved a limit.
HARDLY = 0.25
# Without rules: a difference is a close call if it is between so many half-widths from 0 and CLEAR.
NEAR_ZERO = 0.5
# A search that would keep more predictions makes every repeat, for a few candidates at a time.
KEPT_BY_DEFAULT = 5_000_000

# The differences that a command reports.
Differences = Callable[[Scoreboard], Iterable[Interval]]


def with_auto_repeats(study: Study, schedule: Schedule, by_default: bool = True) -> Schedule:
    """Let the run stop early, unless it needs every split or was given a number of repeats.

    Where it needs every split, --repeats auto is refused, and a spec's `auto` gives way.
    """
    plan, repeats = schedule.design.plan, study.options.splits.repeats
    obstacle = _obstacle(study, schedule)
    if repeats is None:
        is_large = not schedule.tunes_inside and _kept_of_searches(study, plan) > KEPT_BY_DEFAULT
        return replace(schedule, stops_early=by_default and obstacle is None and not is_large)
    # So many folds that one repeat is the default have stopped as early as they can.
    if repeats != AUTO or (plan.is_k_fold and plan.repeat_count == 1):
        return schedule
    if obstacle is not None:
        study.options.refuse(("repeats",), obstacle)
    elif not schedule.tunes_inside:
        check_kept_candidates(study, schedule)
    return replace(schedule, stops_early=obstacle is None)


def _kept_of_searches(study: Study, plan: Plan) -> float:
    candidates = sum(len(model.candidates) for model in study.searched)
    return candidates * len(plan.splits) * plan.test_size * numbers_per_prediction(study)


def _obstacle(study: Study, schedule: Schedule) -> str | None:
    """Why --repeats auto cannot stop this run early, or None if it can."""
    options, plan = study.options, schedule.design.plan
    if options.output.predictions is not None:
        return "--predictions must hold every split"
    if options.diagnosis.permutations is not None:
        return "--permutations needs a number of splits that does not depend on the labels"
    if len(schedule.plans) > 1 or options.comparison.test in FIVE_BY_TWO:
        return "this interval or test needs every split"
    if not plan.is_k_fold or plan.repeat_count == 1:
        return "this plan has only one repeat"
    return None


def on_enough_repeats(
    fitter: Fitter,
    evaluate: Callable[[Fitter], FittedStudy],
    differences: Differences = lambda board: (),
) -> FittedStudy:
    """Evaluate on the whole schedule or, if it may stop early, on its first repeats."""
    study, whole = fitter.study, fitter.schedule
    if not whole.stops_early:
        return evaluate(fitter)
    # Without rules, it takes two repeats to see whether the limits move.
    fewest = 1 if study.rules else 2
    remembering = RememberingFitter(
        **vars(fitter), whole=whole.plans[MAIN], least=whole.design.folds * fewest
    )
    last = whole.design.plan.repeat_count

    @lru_cache(maxsize=2)
    def after(repeats: int) -> FittedStudy:
        return evaluate(replace(remembering, schedule=_first_repeats(whole, repeats)))

    for repeats in range(fewest, last):
        board = after(repeats).board
        if study.rules:
            is_enough = _are_decided(study, whole, board)
        else:
            is_enough = not any(map(_is_close, differences(board))) and _hardly_moved(
                *(_limits(one, differences) for one in (after(repeats - 1).board, board))
            )
        if is_enough:
            return after(repeats)
    return evaluate(remembering)


def _first_repeats(whole: Schedule, repeats: int) -> Schedule:
    plan = whole.plans[MAIN]
    splits = [split for split in plan.splits if split.repeat < repeats]
    description = (
        f"{plan.one_repeat} × {counted(repeats, 'repeat')} (further repeats were not needed)"
    )
    plan = replace(plan, splits=splits, description=description)
    return replace(
        whole,
        design=replace(whole.design, plan=plan),
        plans={MAIN: plan},
        saved={name: one.between(0, len(splits)) for name, one in whole.saved.items()},
    )


def _are_decided(study: Study, schedule: Schedule, board: Scoreboard) -> bool:
    """No repeat can lift a doubt from before the fits. One about the scores needs them all."""
    known = [*study.warnings, *schedule.warnings]
    settled = study.acceptance.open(known, "doubt")
    rules = [rule for rule in study.rules if not any(one.concerns(rule) for one in settled)]
    if not all(_is_clear(rule, board, study) for rule in rules):
        return False
    found = distinct([*known, *findings_in(board, study.rules)])
    return not any(one.concerns(r) for one in study.acceptance.open(found, "doubt") for r in rules)


def _is_clear(rule: Rule, board: Scoreboard, study: Study) -> bool:
    """Also under --gate-on estimate, it is the interval that shows whether repeats matter."""
    found = measure(rule, board, study.options.comparison.test)
    if (interval := found.interval) is None:
        # An undefined score stays so, whatever further repeats show.
        return True
    if interval.estimate is None or interval.low is None or interval.high is None:
        return False
    centre = interval.estimate
    low, high = (centre + CLEAR * (limit - centre) for limit in (interval.low, interval.high))
    stretched = interval.model_copy(update={"low": low, "high": high})
    wider = replace(found, interval=stretched, of_tested_rows=None)
    options = study.options.gates.with_defaults({"gate_on": "interval"})
    return judge(rule, wider, options, board.design.level).outcome != "inconclusive"


def _is_close(difference: Interval) -> bool:
    """Whether further repeats could well change whether there is a winner."""
    if difference.estimate is None or difference.low is None or difference.high is None:
        return False
    half_width = (difference.high - difference.low) / 2
    return NEAR_ZERO * half_width < abs(difference.estimate) < CLEAR * half_width


def _limits(board: Scoreboard, differences: Differences) -> Floats:
    """Those of every score and difference."""
    scores = (score for name in board.held_outs for score in board.scores(name).values())
    found = [*scores, *differences(board)]
    return np.array([(one.low, one.high) for one in found], dtype=float)


def _hardly_moved(before: Floats, limits: Floats) -> bool:
    if before.shape != limits.shape:
        return False
    return not (np.abs(limits - before) > HARDLY * np.diff(limits, axis=1) / 2).any()
