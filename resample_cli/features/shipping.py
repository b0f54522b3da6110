"""Which model goes on to the final test, and is saved: the one that the rules judged."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from resample_cli.checks.names import is_named_new
from resample_cli.engine.gather import ModelRun
from resample_cli.engine.model import Model
from resample_cli.errors import InputError
from resample_cli.gates.judge import judge
from resample_cli.gates.measure import Measurement, measure
from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.options.groups import GateOptions
from resample_cli.records import Finding, Rule, Term
from resample_cli.report import Code, Contents, FinalTest, Gate
from resample_cli.steps.fit import Fits, FittedStudy
from resample_cli.steps.part import Part
from resample_cli.steps.schedule import MAIN, design_of
from resample_cli.steps.study import Study
from resample_cli.text.formatting import decimals_of, format_number
from resample_cli.text.phrases import quoted

# So many samples, of at most so many rows, show whether a score is undefined by chance.
DRAWS, DRAWN_ROWS = 200, 20_000


def shipped(fitted: FittedStudy, tied: Sequence[str] = ()) -> Part:
    """Choose a model, give it the final test if there is one, and have it ready to be saved."""
    choices = _in_order_of_choice(fitted.study, fitted.board.ranked_models(), tied)
    part, final = _final_test(fitted, choices)
    if fitted.study.options.output.save_model is None:
        return part
    from resample_cli.features.save_model.saver import save

    return replace(part, save=partial(save, fitted, final, choices))


def eligible(study: Study) -> list[str]:
    """The models that could be shipped, in the order of the specs.

    With rules, that is a judged model named like `new`, or else those that the rules
    judge by every metric that they ask of any.
    A constant baseline counts only where it is alone.
    """
    models = [model for model in study.models if not model.is_constant] or study.models
    if study.options.output.save_model:
        models = [model for model in models if model.can_be_saved]
    names = [model.name for model in models]
    if not study.rules:
        return names
    judged = [name for name in names if any(rule.subject == name for rule in study.rules)]
    # A bound without a name also judges `old`, which is only there to be compared with.
    references = {t.model for rule in study.rules for t in rule.terms if t.model != rule.subject}
    judged = [name for name in judged if name not in references] or judged
    judged = [name for name in judged if is_named_new(name)] or judged
    # A model that was spared a rule may be far worse by it, and yet tie by the first metric.
    asked = {name: _asked_of(name, study.rules) for name in judged}
    complete = [name for name in judged if all(asked[name] >= other for other in asked.values())]
    return complete if study.options.output.save_model else complete or judged


def _asked_of(model: str, rules: Sequence[Rule]) -> set[Term]:
    return {replace(rule.left, model=None) for rule in rules if rule.subject == model}


def _in_order_of_choice(study: Study, ranked: Sequence[str], tied: Sequence[str]) -> list[str]:
    """The eligible models, the choice first. `tied` has those that a comparison left in the lead.

    Without rules, a model that is clearly worse than a real one is no choice.
    """
    constant = {model.name for model in study.models if model.is_constant}
    is_settled = not study.rules and any(name not in constant for name in tied)
    allowed = eligible(study)
    return [
        name for name in dict.fromkeys(tied if is_settled else [*tied, *ranked]) if name in allowed
    ]


def _final_test(fitted: FittedStudy, choices: Sequence[str]) -> tuple[Part, Fits]:
    """Fit the first choice and the rules' models again, and score them on the rows set aside.

    Their fits are returned too, to be saved.
    """
    study, fits, plan = fitted.study, fitted.fits, fitted.schedule.final
    if plan is None or not fits.runs:
        return Part(), Fits()
    winner = next(iter([*choices, *fits.runs]))
    wanted = {winner, *(term.model for rule in study.rules for term in rule.terms)}
    models = [_as_shipped(run) for name, run in fits.runs.items() if name in wanted]
    final = fitted.fitter.fit(models, {MAIN: plan}, log=fits.log, train_scores=False)
    if winner not in final.runs:
        return Part(log=final.log), final
    design = design_of(study, plan)
    held_outs = {
        name: HeldOut(run.plans[MAIN].predictions, design) for name, run in final.runs.items()
    }
    board, run = Scoreboard(design, study.metrics, held_outs), final.runs[winner]
    summary = FinalTest(
        model=winner,
        rows=len(plan.splits[0].test),
        metrics=board.scores(winner),
        selected=run.model.params(run.plans[MAIN].results[0].choice) or None,
    )
    measured = {rule: measure(rule, board, None) for rule in study.rules}
    overruled = _clear_failures(measured, fitted.board, board)
    doubts = list(_drift_doubts(fitted, measured, summary.rows))
    return Part(Contents(final_test=summary), doubts, overruled=overruled, log=final.log), final


def _as_shipped(run: ModelRun) -> Model:
    return run.model if run.chosen_on_all is None else run.model.fixed(run.chosen_on_all.choice)


def _clear_failures(
    measured: Mapping[Rule, Measurement], of_splits: Scoreboard, final: Scoreboard
) -> dict[Rule, Gate]:
    """The rules that clearly fail on these rows, which are too few to ask a clear pass of."""
    failures = {}
    for rule, found in measured.items():
        if found.interval is None:
            is_clear = any(_is_clearly_undefined(term, of_splits, final) for term in rule.terms)
        else:
            is_clear = found.interval.low is not None
        if is_clear:
            found = replace(found, subject=f"{found.subject} on the final test")
            gate = judge(rule, found, GateOptions(), final.design.level)
            if gate.outcome == "fail":
                figure = gate.figure and f"{gate.figure}, on the final test"
                failures[rule] = gate.model_copy(update={"figure": figure})
    return failures


def _is_clearly_undefined(term: Term, of_splits: Scoreboard, final: Scoreboard) -> bool:
    """Whether the final test has no score, although as many rows of the splits always have one.

    That is so for the precision of a model that has stopped predicting the positive class.
    """
    if term.gap is not None or term.model not in final.held_outs:
        return False
    rows, usual = len(final.evaluation(term).held_out.predictions.rows), of_splits.evaluation(term)
    outcomes = usual.held_out.repeats[0].outcomes
    if final.score(term).estimate is not None or not rows or not len(outcomes):
        return False
    draws = np.random.default_rng(0).integers(len(outcomes), size=(DRAWS, min(rows, DRAWN_ROWS)))
    return not any(math.isnan(usual.metric.scorer(outcomes.take(one)).value) for one in draws)


def _drift_doubts(
    fitted: FittedStudy, measured: Mapping[Rule, Measurement], rows: int
) -> Iterator[Finding]:
    """In time order, the rules' intervals predict the next stretch, and the final test is one.

    A final test that is shorter than a window is noisier, and must also lie beyond that noise.
    """
    design = fitted.board.design
    if not design.is_of_next_stretch:
        return
    noise = math.sqrt(len(design.plan.splits[-1].test) / rows)
    for rule, found in measured.items():
        if found.interval is None or found.interval.estimate is None:
            continue
        score = found.interval.estimate
        if noise > 1 and not _is_beyond(score, measure(rule, fitted.board, None), noise):
            continue
        if judge(rule, found, GateOptions(gate_on="estimate"), design.level).outcome == "fail":
            yield Finding(
                Code.WANDERING_SERIES,
                f"On the final test, {quoted(rule.subject)} misses the rule {quoted(rule.text)}, "
                f"with {format_number(score, decimals_of(abs(score)))}. The series seems to have "
                "changed.",
                remedy="Test a model that follows the change, as with --window.",
                rules=[rule],
            )


def _is_beyond(score: float, windows: Measurement, factor: float) -> bool:
    """Whether a score lies outside the windows' interval, once that is so many times as wide."""
    own = windows.interval
    if own is None or own.estimate is None or own.low is None or own.high is None:
        return False
    return not own.low <= own.estimate + (score - own.estimate) / factor <= own.high


def check_saving(study: Study) -> None:
    """Refuse --save-model before the fits, if it is sure to fail after them."""
    path = study.options.output.save_model
    if path is None:
        return
    from resample_cli.features.save_model.saver import check_serialisable

    if not any(model.can_be_saved for model in study.models):
        study.options.output.refuse(
            ("save_model",), "none of these models is fitted here, or loaded with its own labels"
        )
    if not eligible(study):
        raise InputError(
            "--save-model has nothing to save: only a model that is fitted here, and that the "
            "rules judge by all their metrics, can be saved, and never a constant baseline beside "
            "another model.",
            "Name the model to be saved `new`, and add a rule on it.",
        )
    for model in study.to_fit:
        if model.can_be_saved:
            check_serialisable(model, path)
