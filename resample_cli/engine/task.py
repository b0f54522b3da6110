"""The unit of work: every model on one split, tuned first where it has a search."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import sklearn

from resample_cli.engine.cache.watch import Dependencies
from resample_cli.engine.fitting.shared_fits import SharedFits
from resample_cli.engine.inner_search import score_fold, search_inside
from resample_cli.engine.job import Job, SplitResult
from resample_cli.engine.probes.faults import PROBED_SPLITS
from resample_cli.engine.shortcuts import family_of
from resample_cli.records import Failure, Split, Target

NO_TARGET = Target()


# Splits by their number, each with the positions of the models to run; and their results.
Batch = Sequence[tuple[int, Sequence[int]]]
Done = list[tuple[int, dict[int, SplitResult]]]


@dataclass(frozen=True)
class Work:
    """What a worker is given once. After that, tasks are only numbers."""

    job: Job
    splits: Sequence[Split]
    # For a single split: what its searches chose, by the model's position.
    searched: Mapping[int, SplitResult] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """The cells that one split's fits go through: a rough guide to its time."""
        fits = sum(
            len(model.candidates) * (5 if model.searched else 1) for model in self.job.models
        )
        columns = max(len(model.candidates[0].features) for model in self.job.models)
        return fits * self.splits[0].train_size * columns

    def parts(self, most: int) -> list[frozenset[int]]:
        """The models' positions, in sets that share no step and no fit, and so can run apart."""
        models = self.job.models
        if any(model.searched for model in models):
            return [frozenset(range(len(models)))]
        groups: dict[Hashable, list[int]] = defaultdict(list)
        for position, (candidate,) in enumerate(model.candidates for model in models):
            first = candidate.estimator
            key = candidate.steps[0].factory if candidate.steps else family_of(first) or first.key
            groups[key].append(position)
        found = list(groups.values())
        return [frozenset(chain(*found[start::most])) for start in range(min(most, len(found)))]

    def run(self, batch: Batch) -> Done:
        with sklearn.config_context(**self.job.sklearn_config):
            return [(number, self._run(number, wanted)) for number, wanted in batch]

    def _run(self, number: int, positions: Sequence[int]) -> dict[int, SplitResult]:
        watch = self.job.watch
        if watch is None:
            return self._on_split(self.splits[number], positions)
        with watch.watching():
            results = self._on_split(self.splits[number], positions)
        read = watch.dependencies()
        return {
            p: replace(result, dependencies=Dependencies.joined([result.dependencies, read]))
            for p, result in results.items()
        }

    def _on_split(self, split: Split, positions: Sequence[int]) -> dict[int, SplitResult]:
        """Fit the models at these positions on a split, and predict its test rows."""
        job, train = self.job.for_split(split), split.train()
        results = {position: self.searched.get(position, SplitResult()) for position in positions}
        to_search = [p for p in positions if job.models[p].searched and p not in self.searched]
        results |= search_inside(job, train, to_search)
        running = [position for position in positions if results[position].failure is None]
        chosen = [job.models[position].candidates[results[position].choice] for position in running]
        queries = [split.test, train] if job.with_training else [split.test]
        fits = SharedFits(job, chosen, train, queries, job.needs, job.with_coefficients, job.probes)
        fits = replace(fits, seeks_faults=any(split is one for one in self.splits[:PROBED_SPLITS]))
        for member, fit in fits.results():
            position = running[member]
            if isinstance(fit, Failure):
                results[position] = replace(results[position], failure=fit)
                continue
            tested, *trained = (replace(part, target=NO_TARGET) for part in fit.outcomes)
            results[position] = replace(
                results[position].with_stats(fit.stats),
                outcomes=tested,
                train_outcomes=next(iter(trained), None),
                coefficients=fit.coefficients,
                probed=fit.probed,
                rounds=fit.rounds,
                serves_any_run=fit.serves_any_run,
            )
        return results


class InnerWork(Work):
    """The inner folds of a single split as tasks, since that split alone would use one core."""

    def _on_split(self, split: Split, positions: Sequence[int]) -> dict[int, SplitResult]:
        return score_fold(self.job, split, positions)
