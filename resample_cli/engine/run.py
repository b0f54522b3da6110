"""Run a job over many splits, and gather each model's results."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from resample_cli.engine.evaluate import Failure
from resample_cli.engine.task import Job, SplitResult, run_split
from resample_cli.records import Model, Predictions, Split


@dataclass
class ModelRun:
    """One model over all splits. After a failure on any split, it has no predictions."""

    model: Model
    results: list[SplitResult] = field(default_factory=list)
    failure: Failure | None = None
    predictions: Predictions | None = None

    @property
    def warnings(self) -> Counter[str]:
        total: Counter[str] = Counter()
        for result in self.results:
            total.update(result.warnings)
        return total


def run_job(job: Job, splits: Sequence[Split], advance: Callable[[], None]) -> list[ModelRun]:
    runs = [ModelRun(model) for model in job.models]
    for number, split in enumerate(splits):
        running = [position for position, run in enumerate(runs) if run.failure is None]
        for position, result in run_split(job, split, running).items():
            runs[position].results.append(result)
            if result.failure is not None:
                where = f" (in split {number})" * (len(splits) > 1)
                runs[position].failure = replace(
                    result.failure, message=result.failure.message + where
                )
        advance()
    for run in runs:
        if run.failure is None:
            parts = [result.outcomes for result in run.results if result.outcomes is not None]
            run.predictions = Predictions.of_splits(parts, splits)
        for result in run.results:
            result.outcomes = None
    return runs
