"""Running a study's models through the engine."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from resample_cli.engine.fitting.predict import Needs
from resample_cli.engine.gather import ModelRun, Order, PlanRun, Summariser, Summary
from resample_cli.engine.job import Job, needs_of
from resample_cli.engine.model import Model, run_models
from resample_cli.engine.parallel.runner import Runner
from resample_cli.engine.probes.probe import Probe
from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.records import Failure, Plan, Predictions, Progress, Split
from resample_cli.report import ModelTiming, Score
from resample_cli.steps.fit_log import FitLog
from resample_cli.steps.part import Part
from resample_cli.steps.schedule import MAIN, Schedule
from resample_cli.steps.study import Study

# From so many fits times rows up, advice on speed does not wait for the first fit.
SURELY_LONG = 10_000_000


@dataclass(frozen=True)
class Fits:
    """The runs of the models that could be fitted, and a log of what went wrong."""

    runs: Mapping[str, ModelRun] = field(default_factory=dict)
    log: FitLog = field(default_factory=FitLog)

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


@contextmanager
def engine(
    study: Study, schedule: Schedule, progress: Progress, compares: bool = False
) -> Iterator["Fitter"]:
    """Connect to the engine, and close any cluster's client afterwards.

    `compares` says that the command will test pairs of models, whatever the rules are.
    """
    tasks = len(schedule.design.plan.splits) * schedule.tasks_per_split
    with closing(Runner(study.options.engine, tasks, progress.note)) as runner:
        if schedule.speed_advice:
            is_long = schedule.fit_count * len(study.dataset) >= SURELY_LONG
            progress.advise(schedule.speed_advice, is_long)
        yield Fitter(study, schedule, progress, runner, _needs_of_study(study, compares))


@dataclass(frozen=True, eq=False)
class Fitter:
    """Runs a study's models on its schedule's plans, or on others."""

    study: Study
    schedule: Schedule
    progress: Progress
    runner: Runner
    needs: Needs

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
        return self.run(job, models, plans, choosing)

    def run(
        self, job: Job, models: Sequence[Model], plans: Mapping[str, Plan], choosing: Split | None
    ) -> list[ModelRun]:
        order = Order(job, plans, self.runner, self.progress, self.study.metrics, choosing)
        return run_models(models, order)

    def summarise(
        self,
        models: Sequence[Model],
        plans: Mapping[str, Plan],
        summary_of: Callable[[Plan, Predictions], Summary],
    ) -> list[list[Summary] | Failure]:
        """For each model: its summary of every plan, or why it failed. No predictions are kept."""
        is_cached = bool(self.study.options.engine.cache)
        needs = replace(needs_of(self.study.metrics[:1]), labels=True, spare=is_cached)
        job = replace(self.job([model for model in models if model.can_refit]), needs=needs)
        summariser = Summariser(Order(job, plans, self.runner, self.progress), summary_of)
        fitted = iter(summariser.summarise())

        def without_fit(model: Model, plan: Plan) -> Summary:
            order = Order(job.for_split(plan.splits[0]), {MAIN: plan}, self.runner, self.progress)
            (run,) = run_models([model], order)
            return summary_of(plan, run.plans[MAIN].predictions)

        return [
            next(fitted) if model.can_refit else [without_fit(model, one) for one in plans.values()]
            for model in models
        ]

    def job(self, models: Sequence[Model]) -> Job:
        return Job(
            self.study.dataset,
            models,
            self.needs,
            self.study.seed,
            self.schedule.tuner if self.schedule.tunes_inside else None,
            self.study.planner.validation,
            threads=self.runner.threads,
        )


@dataclass(frozen=True, eq=False)
class FittedStudy:
    """The models, fitted and ready to be scored. Every later feature starts from this."""

    fitter: Fitter
    fits: Fits
    board: Scoreboard
    # What the fitting adds to the report, such as each search's choice.
    parts: Sequence[Part]

    @property
    def study(self) -> Study:
        return self.fitter.study

    @property
    def schedule(self) -> Schedule:
        return self.fitter.schedule


def _needs_of_study(study: Study, compares: bool) -> Needs:
    """Which of an estimator's outputs anything in this run will read."""
    return replace(
        needs_of(study.metrics),
        labels=True,
        # Only their scores can show that two models are the same.
        any_scores=compares or any(rule.is_of_two_models for rule in study.rules),
        spare=study.keeps_every_output,
    )


def with_train_scores(scores: Mapping[str, Score], run: PlanRun) -> dict[str, Score]:
    """Copies of the held-out scores, each with the mean score on the training rows."""
    copies = {}
    for metric, score in scores.items():
        mean = float(np.mean([split.train_scores.get(metric, np.nan) for split in run.results]))
        copies[metric] = score.model_copy(update={"train": mean if np.isfinite(mean) else None})
    return copies


def scoreboard_of(
    fitter: Fitter, fits: Fits, apparent: Mapping[str, Predictions] | None = None
) -> Scoreboard:
    """Gather the held-out predictions of the fitted and the saved models, ready to be scored.

    `apparent` is for the bootstrap: what each model fitted on all rows says of those rows.
    """
    study, schedule = fitter.study, fitter.schedule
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
    constants = [model.name for model in study.models if model.is_constant]
    return Scoreboard(design, study.metrics, held_outs, constants)
