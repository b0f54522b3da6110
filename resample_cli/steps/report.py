"""The last step of a command that fits models: its parts are joined with those of every run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from resample_cli.checks.rules import weighed_by_rules
from resample_cli.checks.scores import reversed_warnings
from resample_cli.checks.unjudged_labels import label_doubts
from resample_cli.gates.measure import Measurement
from resample_cli.records import Appendix, Finding
from resample_cli.report import Contents, ModelPart, PlanSummary
from resample_cli.steps.export import export_of
from resample_cli.steps.fit import FittedStudy, with_train_scores
from resample_cli.steps.fit_log import FitLog
from resample_cli.steps.judge import judged
from resample_cli.steps.part import Part, data_summary, joined, plan_summary
from resample_cli.steps.schedule import MAIN, Schedule
from resample_cli.steps.study import Study
from resample_cli.text.phrases import counted

# From so many fits up, a dry run gives advice on speed.
MANY_FITS = 100


def report(
    fitted: FittedStudy,
    parts: Sequence[Part],
    statistics: Mapping[str, Measurement] | None = None,
) -> Part:
    """Judge the run, and add the features' parts. A rule may name one of the `statistics`."""
    study, schedule, board = fitted.study, fitted.schedule, fitted.board
    log = joined(parts).log or fitted.fits.log
    in_the_fits = weighed_by_rules(log.findings, study.rules)
    whole = joined(
        [
            opening(study, _plan_summary(study, schedule), [*schedule.warnings, *in_the_fits]),
            *fitted.parts,
            judged(board, study.models, study.rules, study.options, statistics),
            _of_the_fits(fitted, log),
            *parts,
        ]
    )
    models = {}
    for model in study.models:
        keys = whole.contents.models.get(model.name, ModelPart())
        if model.name in log.failures:
            keys = ModelPart(error=log.failures[model.name].message)
        recipe = model.recipe(study.dataset)
        given: dict[str, object] = {
            "params": dict(model.fixed_params),
            "source": model.source,
            "recipe": recipe,
        }
        if len({candidate.threshold for candidate in model.candidates}) == 1:
            given["threshold"] = model.threshold
        models[model.name] = keys.model_copy(update=given)
    return replace(
        whole,
        contents=whole.contents.model_copy(update={"models": models}),
        export=export_of(study, schedule, board, whole.findings),
    )


def opening(study: Study, plan: PlanSummary, findings: Sequence[Finding]) -> Part:
    """What is known before any fit."""
    return Part(
        Contents(data=data_summary(study.dataset), plan=plan),
        [*study.warnings, *findings],
        Appendix(specs=study.specs),
        libraries=study.libraries,
        acceptance=study.acceptance,
    )


def _of_the_fits(fitted: FittedStudy, log: FitLog) -> Part:
    models, findings = {}, list(log.warnings())
    for name, run in fitted.fits.runs.items():
        scores, main = fitted.board.scores(name), run.plans[MAIN]
        if fitted.study.options.output.train_score:
            scores = with_train_scores(scores, main)
        if not run.model.can_refit:
            findings += reversed_warnings(name, scores, fitted.board.design)
        rounds = [split.rounds for split in main.results if split.rounds is not None]
        models[name] = ModelPart(metrics=scores, rounds=rounds)
    findings += label_doubts(fitted.board, fitted.study.models, fitted.study.rules)
    timings = fitted.fits.timings()
    return Part(Contents(models=models), findings, log=log, timings=timings)


def _plan_summary(study: Study, schedule: Schedule) -> PlanSummary:
    plan = replace(schedule.design.plan, splits=schedule.plans[MAIN].splits)
    credited = schedule.design.credited(len(plan.splits))
    summary = plan_summary(plan, study.seed)
    summary.tuning = None if schedule.tuner is None else schedule.tuner.description
    summary.fits = schedule.fit_count if study.options.run.dry_run else None
    summary.set_aside = None if schedule.final is None else len(schedule.final.splits[0].test)
    summary.credited_splits = credited if credited < len(plan.splits) else None
    if schedule.expected_out_of_bag is not None:
        summary.estimate = schedule.design.options.estimate
        summary.oob_share = plan.test_size / len(study.dataset)
        summary.oob_share_expected = schedule.expected_out_of_bag
    return summary


def dry_run(study: Study, schedule: Schedule) -> Part:
    """The result of --dry-run: the plan, the number of fits, and the warnings so far."""
    advice = schedule.speed_advice if schedule.fit_count >= MANY_FITS else ""
    start = opening(study, _plan_summary(study, schedule), schedule.warnings)
    return joined([start, nothing_fitted(study, schedule.fit_count, advice, schedule.stops_early)])


def nothing_fitted(study: Study, fits: int, advice: str = "", may_stop: bool = False) -> Part:
    count = f"{'at most ' if may_stop else ''}{counted(fits, 'fit')}"
    judged = ", judged" if study.rules else ""
    answer = (
        f"The inputs can be used. The run would take {count} of "
        f"{counted(len(study.to_fit), 'model')}; nothing was fitted{judged} or written. {advice}"
    )
    return Part(Contents(answer=answer.strip()))
