"""`bootstrap`: the risk of models, and the uncertainty of statistics, from the same draws."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from resample_cli.checks.scores import COLLAPSED, is_collapsed, memorising_warnings
from resample_cli.checks.sizes import few_groups_warnings
from resample_cli.engine.fitting.coefficients import coefficient_names
from resample_cli.errors import InputError
from resample_cli.features.bootstrap.checks import column_findings, selection_doubts
from resample_cli.features.bootstrap.column_statistics import COEFFICIENTS, read_statistic
from resample_cli.features.bootstrap.dependence import in_the_values
from resample_cli.features.bootstrap.risks import decompositions, risks_of
from resample_cli.features.bootstrap.statistics import (
    Drawn,
    StatisticValues,
    coefficients_of,
    defined,
    draw_columns,
    few_draws_warnings,
    few_rows_warnings,
    linear_models,
    lost_draws_doubts,
    summarise,
    undefined_draws_warnings,
)
from resample_cli.features.search.inner import searches_of
from resample_cli.features.search.tuners import inner_tuner
from resample_cli.gates.binding import statistic_name
from resample_cli.gates.judge import judge
from resample_cli.gates.measure import Measurement
from resample_cli.inference.estimands.design import Conditions
from resample_cli.inference.methods import INTERVALS, why_invalid
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics.calls import families_of
from resample_cli.options.arguments import Inputs
from resample_cli.options.groups import IntervalOptions
from resample_cli.options.names import flag_values
from resample_cli.options.parsing import Options
from resample_cli.records import Appendix, ColumnStatistic, Floats, Progress, Split, digest
from resample_cli.report import Contents, PlanSummary, Statistic
from resample_cli.splits.bootstrap import Bootstrap, bootstrap_of
from resample_cli.steps.fit import Fits, FittedStudy, Fitter, engine, scoreboard_of
from resample_cli.steps.part import Part, joined
from resample_cli.steps.report import dry_run, nothing_fitted, opening, report
from resample_cli.steps.request import Request, read_request
from resample_cli.steps.schedule import MAIN, Schedule, check_splits, checked, design_of
from resample_cli.steps.study import Study, build_study, read_data, with_rules
from resample_cli.text.phrases import quoted

RISK_DRAWS, STATISTIC_DRAWS = 200, 2_000
# The names of the plans beside the draws.
ALL_ROWS, JACKKNIFE = "all rows", "jackknife"
_MODEL_OPTIONS = (
    "target", "weight", "positive", "features", "drop", "categorical", "text", "metrics", "models",
    "by", "estimate", "bias_variance", "inner_folds", "validation_size", "select", "no_stratify",
    "train_score", "per_split", "predictions", "jobs", "cache", "scheduler",
)  # fmt: skip


@dataclass(frozen=True)
class Statistics:
    """The statistics that a run is to bootstrap."""

    of_columns: Sequence[ColumnStatistic]
    # Their values on all rows.
    full: StatisticValues
    # The names that the models' coefficients can have. Empty unless they are wanted.
    coefficients: Sequence[str]

    @property
    def names(self) -> list[str]:
        return [*self.full, *self.coefficients]


def run(inputs: Inputs, options: Options, progress: Progress) -> Part:
    study, statistics = _read(read_request(inputs, options))
    draws = study.options.splits.draws or (STATISTIC_DRAWS if statistics.names else RISK_DRAWS)
    per_row = 1.368 if options.intervals.estimate == "optimism" else 0.368
    check_splits(study, draws, round(per_row * draws * len(study.dataset) * len(study.models)))
    scheme = bootstrap_of(study.dataset, draws, study.seed)
    jackknife = _jackknife(scheme, options.intervals) if statistics.names else []
    if not study.models:
        return _without_models(study, statistics, scheme, jackknife, progress)
    schedule = _schedule(study, statistics, scheme, jackknife)
    if options.run.dry_run:
        return dry_run(study, schedule)
    with engine(study, schedule, progress) as fitter:
        apparent, fits, drawn = _fit(fitter, bool(statistics.coefficients), bool(jackknife))
    if statistics.of_columns:
        columns, full = statistics.of_columns, statistics.full
        drawn.append(draw_columns(columns, full, scheme, jackknife, options.intervals, progress))
    on_all_rows = {name: run.plans[ALL_ROWS] for name, run in apparent.runs.items()}
    predictions = {name: run.predictions for name, run in on_all_rows.items()}
    board = scoreboard_of(fitter, fits, apparent=predictions)
    if not options.given("estimate") and any(memorising_warnings(board)):
        fitter = _out_of_bag_only(fitter)
        board = scoreboard_of(fitter, fits, apparent=predictions)
    to_ship = {name: run.results[0].choice for name, run in on_all_rows.items()}
    fitted = FittedStudy(fitter, fits, board, searches_of(fits, to_ship))
    summary = _summarise(drawn, board, draws, options.intervals.level)
    parts = [summary, decompositions(board)] if options.diagnosis.bias_variance else [summary]
    return report(fitted, parts, _measurements(study, statistics, summary, scheme))


def _read(request: Request) -> tuple[Study, Statistics]:
    """Read the study and its statistics, since a rule may name either."""
    wanted = _wanted_statistics(request)
    dropped = None
    if not request.specs.models:
        if not wanted or COEFFICIENTS in wanted:
            raise InputError(
                "The coefficients need a model." if wanted else "There is nothing to bootstrap.",
                "Give a spec or an estimator's name, or a --statistic such as 'mean(COL)'.",
            )
        has_function = any(":" in text and not text.endswith(")") for text in wanted)
        unused = [name for name in _MODEL_OPTIONS if name != "drop" or not has_function]
        request.options.refuse(unused, "no model is given")
        dropped = flag_values(request.options.models, "drop")
    data = read_data(request, folds_for="nothing")
    of_columns = [
        read_statistic(text, data.builder, dropped) for text in wanted if text != COEFFICIENTS
    ]
    if of_columns and "weight" in request.roles:
        raise InputError(
            f"The statistic {quoted(of_columns[0].name)} cannot take the rows' weights.",
            "Bootstrap it in a run without them. A model's scores and `coef` do take them.",
        )
    study = build_study(data, request)
    full: dict[str, float] = {}
    for statistic in of_columns:
        full |= statistic.compute(np.arange(len(study.dataset)))
    coefficients = []
    if COEFFICIENTS in wanted:
        coefficients = [
            f"{model.name}.{name}"
            for model in study.to_fit
            for name in coefficient_names(study.dataset, model.candidates[0])
        ]
    statistics = Statistics(of_columns, full, coefficients)
    study = with_rules(study, request, statistics.names)
    found = list(in_the_values(study.suspects, data.builder.other_numbers, study.dataset.group))
    found += column_findings(of_columns, data.builder, study.rules)
    found += selection_doubts(of_columns, study)
    return replace(study, warnings=[*study.warnings, *found]), statistics


def _wanted_statistics(request: Request) -> list[str]:
    """The statistics that were asked for, and those that only a rule names."""
    wanted = [text.strip() for text in request.options.statistics.statistics]
    for name in (statistic_name(rule.left) for rule in request.rules):
        if re.search(r"\.(coef\[.*\]|intercept(\[.*\])?)$", name):
            wanted.append(COEFFICIENTS)
        elif re.fullmatch(r"\w+\(.*\)", name) and not families_of(name):
            wanted.append(name)
    return list(dict.fromkeys(wanted))


def _jackknife(scheme: Bootstrap, options: IntervalOptions) -> list[Split]:
    """The splits that the statistics' interval needs beside the draws: none, unless it is BCa."""
    if options.interval != "default":
        reason = why_invalid(INTERVALS[options.interval], Conditions("statistic"))
        if reason is not None:
            options.refuse(("interval",), reason)
    return scheme.jackknife() if options.interval == "bca" else []


def _schedule(
    study: Study, statistics: Statistics, scheme: Bootstrap, jackknife: Sequence[Split]
) -> Schedule:
    """The draws, one fit on all rows and, for BCa intervals of coefficients, the jackknife."""
    rows, tuner = study.planner.all_rows, inner_tuner(study)
    if tuner is None:
        reason = "draws are never stratified, and no model has a search"
        study.options.splits.refuse(("no_stratify",), reason)
    draws = scheme.plan(study.dataset)
    plans = {MAIN: draws, ALL_ROWS: replace(draws, splits=[Split.of(rows, rows)])}
    if statistics.coefficients and jackknife:
        plans[JACKKNIFE] = replace(draws, splits=jackknife)
    design = design_of(study, draws)
    if statistics.names:
        # --interval is then about the statistics, and the risk keeps its own.
        design = replace(design, options=design.options.with_defaults({"interval": "default"}))
    return checked(
        study, Schedule(design, plans, tuner, expected_out_of_bag=scheme.expected_out_of_bag)
    )


def _fit(fitter: Fitter, coefficients: bool, is_bca: bool) -> tuple[Fits, Fits, list[Drawn]]:
    """Return the fits on all rows, those on the draws, and the linear models' coefficients."""
    plans = fitter.schedule.plans
    apparent = fitter.fit(
        plans={ALL_ROWS: plans[ALL_ROWS]}, train_scores=False, coefficients=coefficients
    )
    linear, warnings = linear_models(apparent.runs) if coefficients else ([], [])
    models = [run.model for run in apparent.runs.values()]
    # Harrell's optimism needs each draw's model on that draw's own rows.
    in_bag = True if fitter.study.options.intervals.estimate == "optimism" else None
    fits = fitter.fit(
        models,
        {MAIN: plans[MAIN]},
        log=apparent.log,
        train_scores=in_bag,
        coefficients=coefficients,
    )
    log, drawn = fits.log, []
    linear_runs = [fits.runs[name] for name in linear if name in fits.runs]
    left_out: dict[str, list[StatisticValues]] = {}
    if linear_runs and is_bca:
        models = [run.model for run in linear_runs]
        runs = fitter.attempt(models, {JACKKNIFE: plans[JACKKNIFE]}, coefficients=True)
        left_out = {run.model.name: coefficients_of(run) for run in runs}
        log = log.with_warnings_of(runs)
    for run in linear_runs:
        (full,) = coefficients_of(apparent.runs[run.model.name])
        drawn.append(Drawn(full, coefficients_of(run), left_out.get(run.model.name)))
    return apparent, Fits(fits.runs, replace(log, findings=[*log.findings, *warnings])), drawn


def _out_of_bag_only(fitter: Fitter) -> Fitter:
    """The default headline where a model memorises its training rows, which flatters .632+."""
    design = fitter.schedule.design
    design = replace(design, options=design.options.with_defaults({"estimate": "oob"}))
    return replace(fitter, schedule=replace(fitter.schedule, design=design))


def _summarise(drawn: Sequence[Drawn], board: Scoreboard | None, draws: int, level: float) -> Part:
    """Give each model its estimates of risk and each statistic its interval, and check them."""
    risks, undefined = ({}, {}) if board is None else risks_of(board, draws)
    statistics: dict[str, Statistic] = {}
    values: dict[str, Floats] = {}
    for part in drawn:
        statistics |= summarise(part, draws, level)
        values |= {name: defined(part.drawn, name) for name in part.full}
    warnings = list(lost_draws_doubts(statistics, draws, level))
    doubted = {name for one in warnings for name in one.metrics}
    undefined |= {n: one.undefined_draws for n, one in statistics.items() if n not in doubted}
    warnings += undefined_draws_warnings(undefined, draws)
    warnings += (one for part in drawn for one in few_rows_warnings(part))
    if statistics:
        warnings += few_draws_warnings(draws, level)
    if any(map(is_collapsed, statistics.values())):
        warnings.append(COLLAPSED)
    return Part(Contents(bootstrap=risks, statistics=statistics), warnings, Appendix(draws=values))


def _measurements(
    study: Study, statistics: Statistics, found: Part, scheme: Bootstrap
) -> dict[str, Measurement]:
    """What a rule on each statistic is judged on."""
    noun = "rows" if study.dataset.group is None else "groups"
    return {
        name: Measurement(
            name, found.contents.statistics.get(name), "it has no value", scheme.unit_count, noun
        )
        for name in statistics.names
    }


def _without_models(
    study: Study,
    statistics: Statistics,
    scheme: Bootstrap,
    jackknife: Sequence[Split],
    progress: Progress,
) -> Part:
    """Bootstrap statistics of the columns alone, which needs no fit."""
    dataset, options, level = study.dataset, study.options, study.options.intervals.level
    group = dataset.group
    warnings = []
    if group is not None:
        warnings += few_groups_warnings(group.name, np.unique(group.codes, return_counts=True)[1])
    study.acceptance.stop_at(study.warnings)
    plan = PlanSummary(
        scheme=scheme.scheme(dataset),
        description=scheme.description(dataset),
        splits=scheme.draws,
        seed=study.seed,
        digest=digest([scheme.units, scheme.draws, study.seed]),
        fits=0 if options.run.dry_run else None,
    )
    start = opening(study, plan, warnings)
    if options.run.dry_run:
        return joined([start, nothing_fitted(study, 0)])
    columns, full = statistics.of_columns, statistics.full
    drawn = draw_columns(columns, full, scheme, jackknife, options.intervals, progress)
    summary = _summarise([drawn], None, scheme.draws, level)
    measured = _measurements(study, statistics, summary, scheme)
    gates = [judge(rule, measured[rule.left.measure], options.gates, level) for rule in study.rules]
    return joined([start, summary, Part(Contents(gates=gates), (), Appendix(rules=study.rules))])
