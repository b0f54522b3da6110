"""The margin that a "no worse than" gate needs, from harmless changes to the user's own model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from resample_cli.checks.constant_guess import chance_of
from resample_cli.gates.syntax import as_name
from resample_cli.gates.unseen import room_for_changes
from resample_cli.inference.comparisons.paired_tests import Pair
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.inference.limits import quantile
from resample_cli.inference.methods import default_test, run_test
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics import Metric
from resample_cli.records import Dataset, Ints, Mask, Plan, Term
from resample_cli.report import MarginDetails, ModelPart
from resample_cli.steps.fit import FittedStudy
from resample_cli.steps.part import Part
from resample_cli.steps.schedule import MAIN
from resample_cli.steps.study import Study

# A harmless change is another seed, without this share of the training rows. So many are made.
LEFT_OUT, CHANGES = 0.05, 3
# The margin is this many of their half-widths. The coverage study chose it.
HALF_WIDTHS = 4
# A class with fewer rows than this keeps them all.
RARE_CLASS = 20


def _kept_rows(dataset: Dataset, seed: int) -> Mask:
    """The same in every split, so that the repeats do not average the change away."""
    strata, rng = dataset.target.strata, np.random.default_rng([seed, 3])
    is_kept = rng.permutation(len(dataset)) >= math.ceil(LEFT_OUT * len(dataset))
    return is_kept if strata is None else is_kept | (np.bincount(strata)[strata] < RARE_CLASS)


def _thinned(plan: Plan, is_kept: Mask) -> Plan:
    def kept(train: Ints) -> Ints:
        return train[is_kept[train]] if is_kept[train].any() else train

    rows = [kept(split.train()) for split in plan.splits]
    splits = [
        replace(split, train=own.view, train_size=len(own), note="in a harmless change")
        for split, own in zip(plan.splits, rows, strict=True)
    ]
    return replace(plan, splits=splits)


def margins_of(fitted: FittedStudy, reseeded: Sequence[Study]) -> Part:
    """`reseeded` has the same study under other seeds. The splits stay those of `fitted`."""
    board, log, design = fitted.board, fitted.fits.log, fitted.board.design
    changed: dict[str, list[HeldOut]] = {name: [] for name in board.held_outs}
    for study in reseeded:
        plan = _thinned(design.plan, _kept_rows(design.dataset, study.seed))
        models = [one for one in study.to_fit if one.name in changed and not one.is_constant]
        fits = replace(fitted.fitter, study=study).fit(models, {MAIN: plan}, log=log)
        log = fits.log
        for name, run in fits.runs.items():
            changed[name].append(HeldOut(run.plans[MAIN].predictions, design))
    parts = {name: _of_model(board, name, own) for name, own in changed.items() if own}
    return replace(Part.of_models(parts), log=log)


def _of_model(board: Scoreboard, name: str, changed: Sequence[HeldOut]) -> ModelPart:
    margins, details, chance = {}, {}, chance_of(board)
    # Of a loss this far short of the margin, in half-widths, one in ten passes.
    short = 1 - quantile(0.8) / quantile(board.design.level)
    for metric in (metric for metric in board.metrics if metric.ideal is None):
        own = board.evaluation(Term(metric.name, name))
        test = partial(run_test, default_test(board.design, metric))
        pairs = [Pair(Evaluation(metric, other), own) for other in changed]
        limits = [test(pair).limits for pair in pairs]
        half_width = float(np.diff(limits).mean()) / 2
        if not math.isfinite(half_width):
            continue
        least = max(map(room_for_changes, pairs)) + HALF_WIDTHS / 2 * half_width
        margin = margins[metric.name] = _rounded_up(max(HALF_WIDTHS * half_width, least))
        lead = metric.sign * (own.shown.estimate - chance.get(metric.name, math.nan))
        details[metric.name] = MarginDetails(
            rule=_rule(board, name, metric, margin),
            catches=margin - short * half_width,
            share_of_lead=margin / lead if lead > 0 else None,
        )
    return ModelPart(margins=margins, margin_details=details, steadiest=_steadiest(details))


def _steadiest(details: Mapping[str, MarginDetails]) -> str | None:
    shares = {
        name: math.inf if one.share_of_lead is None else one.share_of_lead
        for name, one in details.items()
    }
    return min(shares, key=shares.__getitem__, default=None)


def _rounded_up(margin: float) -> float:
    """To two significant digits."""
    decimals = 1 - math.floor(math.log10(margin)) if margin > 0 else 0
    return round(math.ceil(margin * 10.0**decimals) / 10.0**decimals, decimals)


def _rule(board: Scoreboard, name: str, metric: Metric, margin: float) -> str:
    """With the names that --against gives, and that old=SPEC new=SPEC does."""
    score = as_name(metric.name, is_metric=True)
    if len(board.held_outs) > 1:
        score = f"{as_name(name)}.{score}"
    amount = np.format_float_positional(margin, trim="-")
    if metric.higher_is_better:
        return f"new.{score} >= old.{score} - {amount}"
    return f"new.{score} <= old.{score} + {amount}"
