"""For --repeats auto: the fits so far, so that a longer plan costs only its further splits."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from resample_cli.engine.gather import ModelRun, PlanRun
from resample_cli.engine.job import Job
from resample_cli.engine.model import Model
from resample_cli.records import Plan, Predictions, Split
from resample_cli.steps.fit import Fitter
from resample_cli.steps.schedule import MAIN


@dataclass(frozen=True, eq=False)
class RememberingFitter(Fitter):
    """Fits no split of the main plan twice, however its schedule grows."""

    # Every split that the run may come to.
    whole: Plan
    # So many splits will be asked for in any case.
    least: int
    # The runs so far. A copy with a longer schedule shares them.
    _runs: dict[Hashable, ModelRun] = field(default_factory=dict)

    def run(
        self, job: Job, models: Sequence[Model], plans: Mapping[str, Plan], choosing: Split | None
    ) -> list[ModelRun]:
        main = self.schedule.design.plan
        if list(plans.values()) != [main]:
            return super().run(job, models, plans, choosing)
        count, at_once = len(main.splits), self.runner.side_by_side(models)
        by_start: dict[int, list[Model]] = {}
        for model in models:
            if (done := self._done(model)) is not None and done < count:
                by_start.setdefault(done, []).append(model)
        for start, missing in by_start.items():
            extra = None if start else choosing
            # A core that these splits would leave idle starts on the next repeat.
            tasks = max(count, self.least) - start + (extra is not None)
            end = max(count, self.least) + -tasks % at_once
            found = super().run(job, missing, self._between(start, end), extra)
            if end > count and (failed := [one.model for one in found if one.failure is not None]):
                # It may have failed on a split that will not be needed.
                again = iter(super().run(job, failed, self._between(start, count), extra))
                found = [one if one.failure is None else next(again) for one in found]
            for model, later in zip(missing, found, strict=True):
                self._add(model, later)
        return [self._first(model, count) for model in models]

    def _between(self, start: int, end: int) -> dict[str, Plan]:
        numbered = enumerate(self.whole.splits[start:end], start)
        splits = [replace(split, note=f"in split {number}") for number, split in numbered]
        return {MAIN: replace(self.whole, splits=splits)}

    def _done(self, model: Model) -> int | None:
        """On how many splits it has run. None if it has failed."""
        run = self._runs.get(_key(model))
        if run is None:
            return 0
        return None if run.failure is not None else len(run.plans[MAIN].results)

    def _add(self, model: Model, later: ModelRun) -> None:
        earlier = self._runs.get(_key(model))
        if later.failure is not None:
            self._runs[_key(model)] = later
            return
        parts = [*(earlier.plans.values() if earlier else ()), *later.plans.values()]
        results = [result for part in parts for result in part.results]
        outcomes = [part.predictions.outcomes for part in parts]
        joined = PlanRun(
            results, Predictions.of_splits(outcomes, self.whole.splits[: len(results)])
        )
        self._runs[_key(model)] = replace(
            earlier or later, plans={MAIN: joined}, findings=later.findings
        )

    def _first(self, model: Model, count: int) -> ModelRun:
        run = replace(self._runs[_key(model)], model=model)
        if run.failure is not None:
            return run
        own = run.plans[MAIN]
        first = PlanRun(own.results[:count], own.predictions.between(0, count))
        return replace(run, plans={MAIN: first})


def _key(model: Model) -> Hashable:
    """A candidate of a search is made a model anew each time that it is asked for."""
    return model.name, model.candidates
