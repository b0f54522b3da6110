"""The protocol of a model. Each kind is a subclass, and answers these questions for itself."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from resample_cli.records import Candidate, Component, Dataset, Finding, Plan, Predictions
from resample_cli.records.model import not_to_be_fitted
from resample_cli.report import ModelSource, Recipe, SavedFacts
from resample_cli.text.formatting import format_param

if TYPE_CHECKING:
    from resample_cli.engine.gather import ModelRun, Order

# Runs several models of one kind on every plan of an order.
Backend = Callable[[Sequence[Any], "Order"], list["ModelRun"]]


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    name: str
    gives_probabilities: bool
    gives_ranking: bool
    # False for scores that are no probabilities, where nobody gave a threshold.
    gives_labels: bool = True
    # True where only a run can show whether it gives those two, so no default metric needs them.
    may_lack_scores: bool = False
    gives_bounds: bool = False
    # Whether its values only order the rows of a query, and were learned from the groups.
    only_ranks: bool = False
    # Whether it is a column of scores, which are taken to be for the positive class.
    scores_the_positive: bool = False
    # Whether it is a baseline that ignores the features.
    is_constant: bool = False

    # Whether it is fitted anew on each split's training rows.
    can_refit: bool = False
    # Whether it learned before this run, perhaps from any of its rows.
    came_trained: bool = False
    # Whether it has a `backend`. If not, it has `known_predictions`.
    can_predict: bool = True
    can_be_saved: bool = False
    # Whether it starts programs. Two of those at once could share a file, and none is sent away.
    starts_programs: bool = False
    # The files that such a program is known to read.
    named_files: Sequence[str] = ()

    candidates: tuple[Candidate, ...] = not_to_be_fitted()
    searched: bool = False
    # For each searched parameter whose order is known: are its lower values the simpler ones?
    lower_is_simpler: Mapping[str, bool] = field(default_factory=dict)
    # The features that it is handed, but is known to leave out.
    unused: frozenset[str] = frozenset()

    # These three are for the report.
    fixed_params: Mapping[str, Any] = field(default_factory=dict)
    libraries: frozenset[str] = frozenset()
    source: ModelSource | None = None
    # What an earlier file of predictions says of it, to be carried into the next.
    saved_facts: SavedFacts | None = None
    # Into how many folds the run that made its predictions cut the rows.
    saved_folds: int | None = None

    @property
    def backend(self) -> Backend:
        """Models with equal backends are run together."""
        raise NotImplementedError

    def known_predictions(self, dataset: Dataset, plan: Plan) -> Predictions:
        raise NotImplementedError

    def trained_object(self) -> Any:
        """What --save-model writes, for a model that can be saved but not refitted."""
        raise NotImplementedError

    def check(self, plans: Iterable[Plan]) -> None:
        """Refuse plans that it cannot be tested on."""

    def findings_on(self, dataset: Dataset, plan: Plan) -> list[Finding]:
        """What can be said against testing it on this plan."""
        return []

    def recipe(self, dataset: Dataset) -> Recipe | None:
        """How it is built, for a model that is fitted here."""
        return None

    def recipe_of(self, estimator: str, steps: list[str], dataset: Dataset) -> Recipe:
        first = self.candidates[0]
        own = [feature.name for feature in first.features]
        every = {*dataset.numeric, *dataset.categorical, *dataset.text, *dataset.raw}
        return Recipe(
            estimator=estimator,
            steps=steps,
            features=own if set(own) < every else [],
            is_encoded=first.is_encoded,
            target_transform=first.target_transform,
            searched={
                name: list(dict.fromkeys(format_param(one.params[name]) for one in self.candidates))
                for name in first.params
            },
            candidates=len(self.candidates),
        )

    def code(self) -> list[Any]:
        """All that it is built from, for the cache to digest."""
        parts = (part for one in self.candidates for part in (*one.steps, one.estimator))
        return [(part.factory, dict(sorted(part.params.items())), part.prototype) for part in parts]

    @property
    def is_ensemble(self) -> bool:
        """Whether one fit of it is many, which take long even on few cells."""
        return False

    def earlier_positive(self, default: str | None) -> str | None:
        """For a baseline: the class that was positive in the run or the revision that it is of."""
        return None if self.saved_facts is None else self.saved_facts.positive

    def own_code(self) -> set[Path]:
        """The files of the user's modules and scripts that it runs."""
        return set()

    @cached_property
    def columns(self) -> frozenset[str]:
        """The columns that it can learn from."""
        names = frozenset(feature.name for feature in self.candidates[0].features)
        return frozenset() if self.is_constant else names - self.unused

    @property
    def threshold(self) -> float | None:
        return self.candidates[0].threshold

    @property
    def rests_on_positive(self) -> bool:
        """Whether its predictions depend on which class is positive."""
        return self.scores_the_positive or self.threshold is not None

    @property
    def components(self) -> list[Component]:
        """Each distinct step and estimator of its candidates."""
        parts = (part for one in self.candidates for part in (*one.steps, one.estimator))
        return list({part.key: part for part in parts}.values())

    def params(self, index: int) -> dict[str, Any]:
        """One candidate's searched values."""
        return dict(self.candidates[index].params)

    def fixed(self, index: int) -> Self:
        """The model with its search settled on one candidate."""
        return replace(self, candidates=(self.candidates[index],), searched=False)


def run_models(models: Sequence[Model], order: "Order") -> list["ModelRun"]:
    """Run each model by its backend. Those without fits go first, since they are quick."""
    by_backend: dict[Backend, list[Model]] = {}
    for model in sorted(models, key=lambda model: model.can_refit):
        by_backend.setdefault(model.backend, []).append(model)
    runs = {run.model: run for backend, own in by_backend.items() for run in backend(own, order)}
    return [runs[model] for model in models]
