"""A Part is what one step or feature adds to the report. A command returns its parts, joined."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, BinaryIO, NamedTuple, Self

import numpy as np

from resample_cli.records import (
    Acceptance,
    Appendix,
    Dataset,
    Export,
    Finding,
    Plan,
    Rule,
    effective_size,
)
from resample_cli.report import (
    Contents,
    DataSummary,
    Gate,
    JsonObject,
    ModelFile,
    ModelPart,
    ModelTiming,
    PlanSummary,
)
from resample_cli.steps.fit_log import FitLog


class SavedFile(NamedTuple):
    """What --save-model is to write."""

    content: bytes
    facts: ModelFile
    warnings: Sequence[Finding]


# Makes that, given the models that have a gate which did not pass but was tolerated.
Save = Callable[[Collection[str]], SavedFile]


@dataclass(frozen=True)
class Part:
    # Its gates are judged by their numbers alone. The doubts are applied when all are known.
    contents: Contents = field(default_factory=Contents)
    findings: Sequence[Finding] = ()
    appendix: Appendix = field(default_factory=Appendix)
    # Rules that fail on other rows, whatever `contents` says of them.
    overruled: Mapping[Rule, Gate] = field(default_factory=dict)
    # Fixed bounds that a constant guess meets. They make up for no poor comparison.
    loose_bounds: Sequence[Rule] = ()
    # The log of all fits so far, from a part that made further ones.
    log: FitLog | None = None
    # The libraries that the models come from, whose versions are reported.
    libraries: frozenset[str] = frozenset()
    timings: Mapping[str, ModelTiming] = field(default_factory=dict)
    export: Export | None = None
    # For --changes: writes the items whose result differs between two models.
    write_changes: Callable[[BinaryIO], None] | None = None
    # Fits the model for --save-model. It is called only if the run passes.
    save: Save | None = None
    # The values of --ignore with those of the specs, for a command that reads specs.
    acceptance: Acceptance | None = None

    @classmethod
    def of_models(cls, models: Mapping[str, ModelPart], findings: Sequence[Finding] = ()) -> Self:
        return cls(Contents(models=models), findings)


def joined(parts: Sequence[Part]) -> Part:
    """One part with every key and finding of these. Where two give a key, the later one counts."""
    contents = Contents()
    models: dict[str, ModelPart] = {}
    for part in parts:
        contents = contents.model_copy(update=_given(part.contents))
        for name, model in part.contents.models.items():
            models[name] = models.get(name, ModelPart()).model_copy(update=_given(model))
    return replace(
        Part(**_filled(parts)),
        contents=contents.model_copy(update={"models": models}),
        findings=[finding for part in parts for finding in part.findings],
        appendix=Appendix(**_filled([part.appendix for part in parts])),
    )


def _given(keys: JsonObject) -> dict[str, Any]:
    return {name: getattr(keys, name) for name in keys.model_fields_set}


def _filled(records: Sequence[object]) -> dict[str, Any]:
    return {name: value for record in records for name, value in vars(record).items() if value}


def data_summary(dataset: Dataset) -> DataSummary:
    target = dataset.target
    typed = {*dataset.numeric, *dataset.categorical, *dataset.text}
    raw = {name: column for name, column in dataset.raw.items() if name not in typed}
    weights, origins = target.weights, dataset.origins.values()
    return DataSummary(
        source=dataset.source,
        rows=len(dataset),
        target=target.name if target.exists else None,
        task=target.task,
        classes=list(target.class_names),
        class_rows=np.bincount(target.values, minlength=len(target.class_names)).tolist()
        if target.classes
        else [],
        positive=target.positive_name,
        numeric=[*dataset.numeric, *(name for name in raw if raw[name].is_numeric)],
        categorical=[*dataset.categorical, *(name for name in raw if not raw[name].is_numeric)],
        text=list(dataset.text),
        ignored=dict(dataset.ignored),
        digest=dataset.digest,
        group=dataset.group and dataset.group.name,
        groups=dataset.group and len(dataset.group.levels),
        time=dataset.time and dataset.time.name,
        weight=weights and weights.name,
        effective_rows=None if weights is None else effective_size(weights.values),
        rows_without_target=dataset.rows_without_target,
        where=list(dict.fromkeys(text for one in origins for text in one.where)),
        rows_not_selected=sum(one.unselected for one in origins),
        files=dict(dataset.files),
        dates=list(dataset.dates),
        items=dataset.items,
        missing=dict(dataset.missing),
        encodings={file: one.encoding for file, one in dataset.origins.items() if one.encoding},
        sheets={file: one.sheet for file, one in dataset.origins.items() if one.sheet},
    )


def plan_summary(plan: Plan, seed: int) -> PlanSummary:
    return PlanSummary(
        scheme=plan.scheme,
        description=plan.description,
        splits=len(plan.splits),
        seed=seed,
        digest=plan.digest,
        train_rows=round(plan.train_size) or None,
        test_rows=round(plan.test_size),
    )
