"""A model as the user wrote it. Each kind is a subclass, which knows how to become a Model.

The steps call the methods in the order in which they stand here.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from resample_cli.data.builder import DatasetBuilder
from resample_cli.data.roles import FeatureChoice
from resample_cli.data.target import task_by_target
from resample_cli.engine.model import Model
from resample_cli.errors import InputError
from resample_cli.options.groups import ModelOptions
from resample_cli.options.names import Name
from resample_cli.records import Categories, Dataset, Feature, Finding, Target, Task
from resample_cli.spec.document import Document, Location
from resample_cli.spec.keys import ModelKeys, SpecKeys, StepKeys
from resample_cli.text.phrases import quoted


class Setting(NamedTuple):
    """The run that a model is built for."""

    builder: DatasetBuilder
    dataset: Dataset
    seed: int
    written: Sequence["Written"]
    # Whether the command could score a trained model as it is.
    takes_trained: bool
    is_debugging: bool = False
    is_dry_run: bool = False


@dataclass(frozen=True)
class Written:
    name: str

    # As for the Model that it will be.
    can_refit: ClassVar[bool] = False
    came_trained: ClassVar[bool] = False
    can_predict: ClassVar[bool] = True
    # Whether its task or its classes are known only once it has met the table.
    needs_matching: ClassVar[bool] = False

    @property
    def where(self) -> str:
        """Its place, for an error."""
        return self.name

    def options_used(self) -> set[str]:
        """Those of the options on models and columns that it would follow."""
        return set()

    def model_file(self) -> str | None:
        """Load it, if it is trained, and name the file that it came from."""
        return None

    def task(self) -> Task | None:
        return None

    def matched(self, builder: DatasetBuilder, target: Name) -> "Written":
        """Find its columns and its task. `builder` has every role but the target."""
        return self

    def suggested_task(self, builder: DatasetBuilder, target: Name) -> Task:
        """For a run in which no model has a task."""
        return task_by_target(builder.table, target, builder.roles)

    def labelled(self, target: Categories, positive: Name | None) -> "Written":
        """Match its classes to the target's labels."""
        return self

    def labels(self) -> Mapping[Any, Any]:
        """The target's label for each of its own classes. The rows at hand may lack some."""
        return {}

    def remembered_positive(self) -> Name | None:
        """The class that was positive when it was saved, as the data spell it."""
        return None

    def features(self, builder: DatasetBuilder, beside_refits: bool) -> tuple[Feature, ...]:
        """Have its columns read. `beside_refits` says whether any model of the run is fitted."""
        return ()

    def predicted_columns(self, builder: DatasetBuilder) -> list[str]:
        """The columns of the table that hold its predictions."""
        return []

    def build(self, features: tuple[Feature, ...], setting: Setting) -> Model:
        raise NotImplementedError

    def findings(self, models: Mapping[str, Model], setting: Setting) -> Iterable[Finding]:
        """What can be said against it, once all the run's models are built."""
        return ()

    def origin(self, beside_trained: bool) -> object:
        """The spec or the file that names its code, if two such could hide a change to that."""
        return None


@dataclass(frozen=True)
class InSpec(Written):
    """A model under a spec's `models`, with the name that it has in this run."""

    keys: ModelKeys
    spec: SpecKeys
    document: Document
    location: Location
    # The columns that it, its spec and the flags ask for.
    columns: FeatureChoice
    options: ModelOptions
    # The keys that go with this kind, beside its own and `threshold`.
    takes_keys: ClassVar[tuple[str, ...]] = ()

    def stray_keys(self, own_key: str) -> dict[str, str]:
        """The keys that do not go with this kind, each as an error shows it."""
        given = (key for key in ModelKeys.model_fields if key in self.keys.model_fields_set)
        return {key: key for key in given if key not in (own_key, "threshold", *self.takes_keys)}

    def at(self, *keys: str | int) -> str:
        return self.document.at(*self.location, *keys)

    @property
    def parts(self) -> list[tuple[StepKeys, Location]]:
        """The keys of its steps and then its own, each with their place in the spec."""
        steps = [(step, (*self.location, "steps", i)) for i, step in enumerate(self.keys.steps)]
        return [*steps, (self.keys, self.location)]

    @property
    def has_search(self) -> bool:
        return any(keys.search for keys, _ in self.parts)


def check_threshold(model: str, target: Target, gives_probabilities: bool, where: str) -> None:
    if len(target.class_names) != 2:
        raise InputError("A threshold needs a target with two classes.", "Remove it.", where)
    if not gives_probabilities:
        raise InputError(
            f"A threshold needs probabilities, and {quoted(model)} gives none.",
            "Wrap its estimator in CalibratedClassifierCV, or remove the threshold.",
            where,
        )
