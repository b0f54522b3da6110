"""What a command hands back, and the summaries that open every report."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from resample_cli.records import (
    Acceptance,
    Appendix,
    Dataset,
    Export,
    Finding,
    Plan,
    effective_size,
)
from resample_cli.report import Contents, DataSummary, ModelFile, ModelTiming, PlanSummary


class SavedFile(NamedTuple):
    """What --save-model is to write."""

    content: bytes
    facts: ModelFile
    warnings: Sequence[Finding]


# Makes that, given the models that have a gate which did not pass but was tolerated.
Save = Callable[[Collection[str]], SavedFile]


@dataclass(frozen=True)
class Result:
    """What a command found, and what else its outputs need."""

    # Its gates are judged by their numbers alone. The doubts are applied when all are known.
    contents: Contents
    findings: Sequence[Finding]
    appendix: Appendix = field(default_factory=Appendix)
    # The libraries that the models come from, whose versions are reported.
    libraries: frozenset[str] = frozenset()
    timings: Mapping[str, ModelTiming] = field(default_factory=dict)
    export: Export | None = None
    # The tracebacks of the models that failed, for --debug.
    traces: Sequence[str] = ()
    # Fits the model for --save-model. It is called only if the run passes.
    save: Save | None = None
    # The values of --ignore with those of the specs, for a command that reads specs.
    acceptance: Acceptance | None = None


def data_summary(dataset: Dataset) -> DataSummary:
    target = dataset.target
    positive = None if target is None else target.positive
    typed = {*dataset.numeric, *dataset.categorical, *dataset.text}
    raw = {name: column for name, column in dataset.raw.items() if name not in typed}
    weights = None if target is None else target.weights
    return DataSummary(
        source=dataset.source,
        rows=len(dataset),
        target=target and target.name,
        task=target and target.task,
        classes=list(target.class_names) if target else [],
        positive=None if target is None or positive is None else target.class_names[positive],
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
        files=dict(dataset.files),
        dates=list(dataset.dates),
        items=dataset.items,
        missing=dict(dataset.missing),
        encodings={file: one.encoding for file, one in dataset.origins.items() if one.encoding},
        sheets={file: one.sheet for file, one in dataset.origins.items() if one.sheet},
    )


def plan_summary(
    plan: Plan,
    seed: int,
    tuning: str | None = None,
    fits: int | None = None,
    set_aside: int | None = None,
    estimate: str | None = None,
    oob_shares: tuple[float, float] | None = None,
    credited_splits: int | None = None,
) -> PlanSummary:
    """Describe a plan. `oob_shares` are a bootstrap's shares out of bag: found, and expected."""
    found, expected = oob_shares or (None, None)
    return PlanSummary(
        scheme=plan.scheme,
        description=plan.description,
        splits=len(plan.splits),
        seed=seed,
        digest=plan.digest,
        train_rows=round(plan.train_size) or None,
        test_rows=round(plan.test_size),
        tuning=tuning,
        fits=fits,
        set_aside=set_aside,
        estimate=estimate,
        oob_share=found,
        oob_share_expected=expected,
        credited_splits=credited_splits,
    )
