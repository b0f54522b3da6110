"""The last step of a command that fits models: the values of the other steps become a Result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from resample_cli.features.bootstrap.statistics import Bootstrapped
from resample_cli.features.curve import Curves
from resample_cli.features.explain.explanations import Explanation
from resample_cli.features.export import export_of
from resample_cli.features.fewer_fits import MANY_FITS, advice_on_speed
from resample_cli.features.final_test import FinalResult
from resample_cli.features.permutations import PermutationTests
from resample_cli.features.search.inner import SearchResult
from resample_cli.inference.comparisons.verdict import Conclusion
from resample_cli.models.shared_code import shared_file_findings
from resample_cli.records import Appendix, Finding, Model
from resample_cli.report import Contents, ModelResult, PlanSummary
from resample_cli.saving.predictions import SavedPredictions
from resample_cli.steps.fit import Fits, with_train_scores
from resample_cli.steps.judge import Analysis
from resample_cli.steps.result import Result, Save, data_summary, plan_summary
from resample_cli.steps.schedule import MAIN, Schedule
from resample_cli.steps.study import Study
from resample_cli.text.phrases import counted


def assemble(
    study: Study,
    schedule: Schedule,
    fits: Fits,
    analysis: Analysis,
    searches: Mapping[str, SearchResult],
    *,
    comparison: Conclusion | None = None,
    final_test: FinalResult | None = None,
    curves: Curves | None = None,
    bootstrapped: Bootstrapped | None = None,
    explanations: Mapping[str, Explanation] | None = None,
    permutations: PermutationTests | None = None,
    save: Save | None = None,
) -> Result:
    """Put each value in its place in the report, and the warnings in the order of the steps."""
    curves, bootstrapped = curves or Curves(), bootstrapped or Bootstrapped()
    permutations, final_test = permutations or PermutationTests(), final_test or FinalResult()
    models = {
        model.name: _model_result(model, study, fits, analysis, searches, curves)
        for model in study.models
    }
    for name, explanation in (explanations or {}).items():
        models[name].explained = explanation.explained
        models[name].importance = explanation.importance
        models[name].weak_slices = explanation.weak_slices
        models[name].selected_features = explanation.selected_features
    for name, model in models.items():
        model.permutation = permutations.by_model.get(name)
        model.decomposition = bootstrapped.decompositions.get(name)
    contents = Contents(
        data=data_summary(study.dataset),
        plan=_plan_summary(study, schedule),
        higher_is_better=analysis.directions,
        ideal=analysis.ideals,
        aliases=analysis.aliases,
        own_metrics=analysis.own_metrics,
        models=models,
        bootstrap=bootstrapped.risks,
        final_test=final_test.summary,
        statistics=bootstrapped.statistics,
        omnibus=comparison.omnibus if comparison else None,
        comparisons=comparison.comparisons if comparison else [],
        verdict=comparison.verdict if comparison else None,
        answer=curves.answer,
        gates=[
            gate if gate.outcome == "fail" else final_test.failures.get(rule, gate)
            for rule, gate in zip(study.rules, analysis.gates, strict=True)
        ],
    )
    findings = [
        *study.warnings,
        *schedule.warnings,
        *fits.warnings,
        *(shared_file_findings(study.revision, study.rules) if study.revision else ()),
        *(warning for search in searches.values() for warning in search.warnings),
        *(comparison.warnings if comparison else ()),
        *analysis.warnings,
        *fits.log.warnings(),
        *bootstrapped.warnings,
        *permutations.warnings,
    ]
    appendix = Appendix(
        specs=study.specs,
        rules=study.rules,
        diagnostics=analysis.diagnostics,
        draws=bootstrapped.draws,
    )
    export = export_of(study, schedule, analysis.board, findings)
    traces = [failure.trace for failure in fits.log.failures.values()]
    return Result(
        contents,
        findings,
        appendix,
        study.libraries,
        fits.timings(),
        export,
        traces,
        save,
        study.acceptance,
    )


def _model_result(
    model: Model | SavedPredictions,
    study: Study,
    fits: Fits,
    analysis: Analysis,
    searches: Mapping[str, SearchResult],
    curves: Curves,
) -> ModelResult:
    name, params, board = model.name, dict(model.fixed_params), analysis.board
    source = model.source if isinstance(model, Model) else None
    if name in fits.log.failures:
        return ModelResult(
            metrics={}, params=params, source=source, error=fits.log.failures[name].message
        )
    scores, search = board.scores(name), searches.get(name, SearchResult())
    if study.options.output.train_score and name in fits.runs:
        scores = with_train_scores(scores, fits.runs[name].plans[MAIN])
    results = fits.runs[name].plans[MAIN].results if name in fits.runs else ()
    return ModelResult(
        metrics=scores,
        params=params,
        source=source,
        rounds=[split.rounds for split in results if split.rounds is not None],
        confusion=analysis.confusion(model),
        candidates=search.candidates,
        failed_candidates=search.failed_candidates,
        best=search.best,
        one_se=search.one_se,
        standard_error=search.standard_error,
        selected=search.selected,
        selections=search.selections,
        stability=search.stability,
        optimism=search.optimism,
        slices=board.slices(name),
        gaps=board.gaps(name),
        curve=curves.points.get(name, []),
        gain=curves.gains.get(name),
    )


def _plan_summary(study: Study, schedule: Schedule) -> PlanSummary:
    plan = replace(schedule.design.plan, splits=schedule.plans[MAIN].splits)
    credited = schedule.design.credited(len(plan.splits))
    estimate = oob_shares = None
    if schedule.expected_out_of_bag is not None:
        estimate = schedule.design.options.estimate
        oob_shares = plan.test_size / len(study.dataset), schedule.expected_out_of_bag
    return plan_summary(
        plan,
        study.seed,
        tuning=None if schedule.tuner is None else schedule.tuner.description,
        fits=schedule.fit_count if study.options.run.dry_run else None,
        set_aside=None if schedule.final is None else len(schedule.final.splits[0].test),
        estimate=estimate,
        oob_shares=oob_shares,
        credited_splits=credited if credited < len(plan.splits) else None,
    )


def dry_run(study: Study, schedule: Schedule) -> Result:
    """The result of --dry-run: the plan, the number of fits, and the warnings so far."""
    advice = advice_on_speed(study, schedule) if schedule.fit_count >= MANY_FITS else ""
    return dry_run_of(study, _plan_summary(study, schedule), schedule.warnings, advice)


def dry_run_of(
    study: Study, plan: PlanSummary, warnings: Sequence[Finding], advice: str = ""
) -> Result:
    answer = (
        f"The inputs can be used. The run would take {counted(plan.fits or 0, 'fit')} of "
        f"{counted(len(study.to_fit), 'model')}; nothing was fitted or written. {advice}"
    ).strip()
    contents = Contents(
        data=data_summary(study.dataset),
        plan=plan,
        models={},
        comparisons=[],
        answer=answer,
        gates=[],
    )
    findings, appendix = [*study.warnings, *warnings], Appendix(specs=study.specs)
    return Result(contents, findings, appendix, study.libraries, acceptance=study.acceptance)
