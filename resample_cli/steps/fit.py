"""Running a study's models through the engine."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from resample_cli.engine.fitting.predict import Needs
from resample_cli.engine.gather import Gatherer, ModelRun, PlanRun
from resample_cli.engine.job import Job, needs_of
from resample_cli.engine.parallel.runner import Runner
from resample_cli.engine.probes.probe import Probe
from resample_cli.engine.ready import run_ready
from resample_cli.engine.summariser import Summariser, Summary
from resample_cli.errors import ModelError
from resample_cli.features.auto_repeats.earlier_fits import EarlierFits
from resample_cli.features.fewer_fits import SURELY_LONG, advice_on_speed
from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.records import Failure, Finding, Model, Plan, Predictions, Progress, Split
from resample_cli.report import Code, ModelTiming, Score
from resample_cli.steps.schedule import MAIN, Schedule
from resample_cli.steps.study import Study
from resample_cli.text.phrases import counted, failure_text, quoted


@dataclass(frozen=True)
class FitLog:
    """A step that fits takes the log so far, and returns a longer one. Both parts are by model."""

    failures: Mapping[str, Failure] = field(default_factory=dict)
    estimator_warnings: Mapping[str, Counter[str]] = field(default_factory=dict)

    def with_warnings_of(self, runs: Iterable[ModelRun]) -> "FitLog":
        counts = dict(self.estimator_warnings)
        for run in runs:
            counts[run.model.name] = counts.get(run.model.name, Counter()) + run.warnings
        return replace(self, estimator_warnings=counts)

    def with_failures_of(self, runs: Sequence[ModelRun], model_count: int) -> "FitLog":
        """Add the runs that failed. Raises a ModelError once all of the study's models have."""
        failures = dict(self.failures)
        for run in runs:
            if run.failure is not None:
                failures.setdefault(run.model.name, run.failure)
        if len(failures) == model_count:
            messages = {name: failure.message for name, failure in failures.items()}
            verb = "predict" if all(run.model.kind != "estimator" for run in runs) else "be fitted"
            error = ModelError(failure_text(messages, verb), "--debug shows the traceback.")
            error.add_note(next(iter(failures.values())).trace)
            raise error
        return replace(self, failures=failures)

    def warnings(self) -> Iterator[Finding]:
        """Each of an estimator's own warnings once. Those that differ only in numbers are one."""
        for model, counts in self.estimator_warnings.items():
            kinds: dict[str, list[str]] = {}
            for text in counts:
                kinds.setdefault("".join(filter(str.isalpha, text))[:60], []).append(text)
            for texts in list(kinds.values())[:5]:
                times = counted(sum(counts[text] for text in texts), "time")
                message = f"{quoted(model)} warned {times}: {texts[0]}"
                yield Finding(Code.ESTIMATOR_WARNING, message)


@dataclass(frozen=True)
class Fits:
    """The runs of the models that could be fitted, and a log of what went wrong."""

    runs: Mapping[str, ModelRun] = field(default_factory=dict)
    log: FitLog = field(default_factory=FitLog)
    warnings: Sequence[Finding] = ()
    # The runs on the rows that --final-test set aside.
    final: Mapping[str, ModelRun] = field(default_factory=dict)

    def timings(self) -> dict[str, ModelTiming]:
        """Each model's times on the main plan, and in choosing its setting on all rows."""
        timings = {}
        for name, run in self.runs.items():
            timed = [*run.plans[MAIN].results, *filter(None, [run.chosen_on_all])]
            timings[name] = ModelTiming(
                fit_seconds=sum(split.fit_seconds for split in timed),
                preprocess_seconds=sum(split.preprocess_seconds for split in timed),
                predict_seconds=sum(split.predict_seconds for split in timed),
            )
        return timings


class Fitter:
    """One run's connection to the engine. As a context manager, it closes any cluster's client.

    `compares` says that the command will test pairs of models, whatever the rules are.
    """

    def __init__(
        self, study: Study, schedule: Schedule, progress: Progress, compares: bool = False
    ) -> None:
        self.study, self.schedule, self.progress = study, schedule, progress
        self._needs = _needs_of_study(study, compares)
        tasks = len(schedule.design.plan.splits)
        if study.options.tuning.method == "bbc":
            # It has few splits, but the candidates of each can run side by side.
            tasks *= max(len(model.candidates) for model in study.to_fit)
        self._runner = Runner(study.options.engine, tasks, progress.note)
        self._earlier: EarlierFits | None = None
        if advice := advice_on_speed(study, schedule):
            progress.advise(advice, is_long=schedule.fit_count * len(study.dataset) >= SURELY_LONG)

    def shorten(self, schedule: Schedule) -> None:
        """Go on with the first repeats of the plan. From now on, no split is fitted twice."""
        if self._earlier is None:
            whole = self.schedule.plans[MAIN]
            folds = len(whole.splits) // whole.repeat_count
            self._earlier = EarlierFits(MAIN, whole, folds, self._runner.jobs)
        self.schedule = schedule

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._runner.close()

    def fit(
        self,
        models: Sequence[Model] | None = None,
        plans: Mapping[str, Plan] | None = None,
        *,
        log: FitLog | None = None,
        train_scores: bool | None = None,
        coefficients: bool = False,
        probes: Sequence[Probe] = (),
    ) -> Fits:
        """Fit models on plans: by default, all of the study's on all of the schedule's.

        A model that fails is logged and left out. `log` is that of the steps before this one.
        By default, --train-score decides whether the training rows are scored too.
        """
        if train_scores is None:
            train_scores = self.study.options.output.train_score
        choosing = None
        if plans is None:
            plans, choosing = self.schedule.plans, self.schedule.choosing
        runs = self.attempt(
            self.study.to_run if models is None else models,
            plans,
            train_scores=train_scores,
            coefficients=coefficients,
            probes=probes,
            choosing=choosing,
        )
        log = (log or FitLog()).with_warnings_of(runs)
        log = log.with_failures_of(runs, len(self.study.models))
        return Fits({run.model.name: run for run in runs if run.failure is None}, log)

    def attempt(
        self,
        models: Sequence[Model],
        plans: Mapping[str, Plan],
        *,
        train_scores: bool = False,
        coefficients: bool = False,
        probes: Sequence[Probe] = (),
        choosing: Split | None = None,
    ) -> list[ModelRun]:
        """Run models on plans, and leave it to the caller what a failure means."""
        whole = self.schedule.design.plan
        job = replace(
            self.job([]),
            with_training=train_scores,
            keeps_training=self.study.options.intervals.estimate == "optimism",
            with_coefficients=coefficients,
            probes=probes,
            leaves_one_out=list(plans.values()) == [whole] and whole.has_single_rows,
        )
        if self._earlier is None or list(plans.values()) != [whole]:
            return self._run(job, models, plans, choosing)
        return self._earlier.runs(models, len(whole.splits), choosing, partial(self._run, job))

    def _run(
        self, job: Job, models: Sequence[Model], plans: Mapping[str, Plan], choosing: Split | None
    ) -> list[ModelRun]:
        to_fit = [m for m in models if m.kind == "estimator" and not m.is_of_revision]
        job, metrics = replace(job, models=to_fit), self.study.metrics
        runs = [run_ready(job, m, plans, metrics) for m in models if m.ready is not None]
        if old := [model for model in models if model.is_of_revision]:
            assert self.study.revision is not None
            runs += self.study.revision.run(old, plans, job.needs, job.threads, self.progress)
        if to_fit:
            runs += Gatherer(job, plans, metrics, choosing).gather(self._runner, self.progress)
        position = {id(model): number for number, model in enumerate(models)}
        return sorted(runs, key=lambda run: position[id(run.model)])

    def board(self, fits: Fits) -> Scoreboard:
        return scoreboard_of(self.study, self.schedule, fits)

    def summarise(
        self,
        models: Sequence[Model],
        plans: Mapping[str, Plan],
        summary_of: Callable[[Plan, Predictions], Summary],
    ) -> list[list[Summary] | Failure]:
        """For each model: its summary of every plan, or why it failed. No predictions are kept."""
        needs = replace(needs_of(self.study.metrics[:1]), labels=True)
        job = replace(self.job([model for model in models if model.ready is None]), needs=needs)
        if self.study.options.engine.cache:
            job = replace(job, needs=replace(needs, spare=True))
        fitted = iter(Summariser(job, plans, summary_of).summarise(self._runner, self.progress))

        def without_fit(model: Model, plan: Plan) -> Summary:
            run = run_ready(job.for_split(plan.splits[0]), model, {MAIN: plan}, ())
            return summary_of(plan, run.plans[MAIN].predictions)

        return [
            [without_fit(model, plan) for plan in plans.values()] if model.ready else next(fitted)
            for model in models
        ]

    def job(self, models: Sequence[Model]) -> Job:
        return Job(
            self.study.dataset,
            models,
            self._needs,
            self.study.seed,
            self.schedule.tuner if self.schedule.tunes_inside else None,
            self.study.planner.validation,
            threads=self._runner.threads,
        )


def _needs_of_study(study: Study, compares: bool) -> Needs:
    """Which of an estimator's outputs anything in this run will read."""
    output = study.options.output
    return replace(
        needs_of(study.metrics),
        labels=True,
        # Only their scores can show that two models are the same.
        any_scores=compares or any(rule.is_of_two_models for rule in study.rules),
        # What is stored must serve any metric that is asked for later.
        spare=bool(output.predictions or study.options.engine.cache or output.wants_pictures),
    )


def with_train_scores(scores: Mapping[str, Score], run: PlanRun) -> dict[str, Score]:
    """Copies of the held-out scores, each with the mean score on the training rows."""
    copies = {}
    for metric, score in scores.items():
        mean = float(np.mean([split.train_scores.get(metric, np.nan) for split in run.results]))
        copies[metric] = score.model_copy(update={"train": mean if np.isfinite(mean) else None})
    return copies


def scoreboard_of(
    study: Study, schedule: Schedule, fits: Fits, apparent: Mapping[str, Predictions] | None = None
) -> Scoreboard:
    """Gather the held-out predictions of the fitted and the saved models, ready to be scored.

    `apparent` is for the bootstrap: what each model fitted on all rows says of those rows.
    """
    design, held_outs = schedule.design, {}
    for name in (model.name for model in study.models):
        if name in schedule.saved:
            held_outs[name] = HeldOut(schedule.saved[name], design)
        elif name in fits.runs:
            runs = fits.runs[name].plans
            halves = [
                HeldOut(runs[half].predictions, replace(design, plan=schedule.plans[half]))
                for half in schedule.halves
            ]
            own = None if apparent is None else apparent[name]
            held_outs[name] = HeldOut(
                runs[MAIN].predictions,
                design,
                apparent=own,
                halves=halves,
                in_bag=runs[MAIN].trained,
            )
    return Scoreboard(design, study.metrics, held_outs)
