"""The Study: the data, the models, the metrics and the rules, read and checked together."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from resample_cli.checks.chosen_features import chosen_feature_doubts
from resample_cli.checks.rules import (
    changed_positive_stops,
    lost_rule_stops,
    rule_findings,
    weighed_by_rules,
)
from resample_cli.checks.selective_blanks import selective_blank_doubts
from resample_cli.checks.sizes import MANY_FOLDS, needs_many_folds
from resample_cli.data.builder import DatasetBuilder
from resample_cli.data.labels import target_of
from resample_cli.data.misreadings import misreading_warnings
from resample_cli.data.roles import Roles
from resample_cli.data.suspects import find_suspects
from resample_cli.engine.model import Model
from resample_cli.errors import InputError
from resample_cli.gates.binding import Binder, check_gate_options, subgroup_columns
from resample_cli.metrics import Metric
from resample_cli.metrics.requests import prefer_values, rank_queries
from resample_cli.models.matching import matched, shared_task
from resample_cli.models.shared_code import shared_code_warnings
from resample_cli.models.specs import Specs
from resample_cli.models.written import Setting, Written
from resample_cli.options.names import Name
from resample_cli.options.parsing import Options
from resample_cli.options.values import CONSERVATIVE_Z
from resample_cli.records import Acceptance, Dataset, Finding, Rule, Suspects, Task
from resample_cli.splits.planner import Planner
from resample_cli.steps.default_metrics import default_metrics
from resample_cli.steps.request import Request, check_not_replaced
from resample_cli.tables.cells import Table
from resample_cli.tables.edges import read_checked_tables

# What a command would use a spec's fold column for.
FoldsFor = Literal["folds", "holdout", "nothing"]


@dataclass(frozen=True, eq=False)
class Study:
    options: Options
    dataset: Dataset
    # In the order of the specs.
    models: Sequence[Model]
    # Each spec's title and text.
    specs: Sequence[tuple[str, str]]
    warnings: Sequence[Finding]
    suspects: Suspects
    # The options that the command takes.
    offered: Collection[str]
    metrics: Sequence[Metric] = ()
    rules: Sequence[Rule] = ()
    # The tables. They take much room, so they are kept only for --save-model, or to name a line.
    builder: DatasetBuilder | None = None

    @property
    def to_run(self) -> list[Model]:
        return [model for model in self.models if model.can_predict]

    @property
    def to_fit(self) -> list[Model]:
        return [model for model in self.models if model.can_refit]

    @property
    def trained(self) -> list[Model]:
        return [model for model in self.models if model.came_trained]

    @property
    def saved(self) -> list[Model]:
        return [model for model in self.models if not model.can_predict]

    @property
    def searched(self) -> list[Model]:
        return [model for model in self.to_fit if model.searched]

    @property
    def seed(self) -> int:
        return self.options.splits.seed

    @property
    def acceptance(self) -> Acceptance:
        return Acceptance(self.options.warnings.ignore)

    @property
    def keeps_every_output(self) -> bool:
        """Whether the models are asked for scores that no metric reads.

        What is stored must serve any later metric, and a saved model is held against every output
        of the tested fits. A gate's checks must have the same evidence, whatever files are written.
        """
        is_saved = self.options.output.save_model is not None
        return self.options.stores_scores or is_saved or bool(self.rules)

    @cached_property
    def planner(self) -> Planner:
        return Planner(self.dataset, self.options.splits)

    @property
    def libraries(self) -> frozenset[str]:
        """The top-level packages that the models come from."""
        return frozenset().union(*(model.libraries for model in self.to_run))


def read_study(request: Request, folds_for: FoldsFor = "folds") -> Study:
    """Read the data, build the models on them, and match the metrics and rules to both."""
    study = build_study(read_data(request, folds_for), request)
    return with_rules(with_default_folds(study), request)


def with_default_folds(study: Study) -> Study:
    """With many columns for the rows, each split holds out only a few rows by default."""
    options, splits = study.options, study.options.splits
    is_chosen = splits.folds or splits.repeat_count or options.intervals.interval == CONSERVATIVE_Z
    if (
        is_chosen
        or splits.splits is not None
        or not needs_many_folds(study.dataset, study.models, lambda: study.planner.set_aside()[0])
    ):
        return study
    return replace(study, options=options.with_defaults({"folds": MANY_FOLDS}))


class Data(NamedTuple):
    """The tables, read as far as their target, and the models once they have met them."""

    builder: DatasetBuilder
    models: Sequence[Written]


def read_data(request: Request, folds_for: FoldsFor) -> Data:
    """Read the table, and any table of test rows."""
    options, splits = request.options, request.options.splits
    has_models = bool(request.specs.models)
    named: dict[str, Any] = {**request.roles} if has_models else {**request.roles, "target": None}
    if has_models and "target" not in named:
        raise InputError(
            "No target is named.", "Add --target COLUMN, or `target: COLUMN` to the spec."
        )
    if request.data == "-" and splits.test_data == "-":
        raise InputError("Standard input can be read only once.", "Give one of the two as a file.")
    fold_column = splits.fold_column
    measures = [one.keys.function for one in request.metrics]
    measures += (rule.left.measure for rule in request.rules)
    roles = Roles(
        **named,
        task=_task(request),
        prefers_values=prefer_values(measures),
        ranks_queries=rank_queries(measures),
        fold_column=None if fold_column is None else Name(fold_column, "--fold-column"),
        fold_use=_fold_use(request, folds_for),
        subgroups=subgroup_columns(options.subgroups, request.rules if has_models else ()),
    )
    paths = [request.data] if splits.test_data is None else [request.data, splits.test_data]
    tables = read_checked_tables(paths, options.file, roles.target.text if roles.target else None)
    return data_of(tables, roles, request.specs)


def _task(request: Request) -> Task | None:
    task, options = shared_task(request.specs.models), request.options.predictions
    if task is not None and options.task not in (None, task):
        options.refuse(("task",), f"the models are for {task}")
    return task or options.task


def _fold_use(request: Request, folds_for: FoldsFor) -> Literal["always", "if-two-sides", "none"]:
    """A flag that splits the rows in another way replaces a fold column that the spec gives."""
    splits = request.options.splits
    if splits.given("fold_column"):
        return "always"
    if splits.splits is not None:
        return "none"
    if folds_for == "folds":
        return "none" if splits.given("folds") else "always"
    is_replaced = splits.given("test_size", "test_data", "repeats") or "time" in request.roles
    return "none" if is_replaced or folds_for == "nothing" else "if-two-sides"


def data_of(tables: Sequence[Table], roles: Roles, specs: Specs) -> Data:
    models, roles = matched(specs.models, tables, roles)
    return Data(DatasetBuilder(tables, roles), models)


def build_study(data: Data, request: Request) -> Study:
    """Read each model's features, and build the models. The Study has no metrics or rules yet."""
    specs, (builder, written) = request.specs, data
    any_refit = any(one.can_refit for one in written)
    refits_first = sorted(written, key=lambda one: not one.can_refit)
    features = {one.name: one.features(builder, any_refit) for one in refits_first}
    dataset = builder.build()
    warnings = [*builder.reader.warnings, *misreading_warnings(builder, dataset)]
    seed, run = request.options.splits.seed, request.options.run
    setting = Setting(
        builder, dataset, seed, written, request.takes_trained, run.debug, run.dry_run
    )
    by_name = {one.name: one.build(features[one.name], setting) for one in written}
    models = list(by_name.values())
    warnings += [finding for one in written for finding in one.findings(by_name, setting)]
    warnings += shared_code_warnings(written, models)
    warnings += chosen_feature_doubts(builder, dataset, models)
    warnings += selective_blank_doubts(builder, dataset)
    check_not_replaced(
        [file for model in models for file in model.named_files], request.options.output
    )
    scored = [name for one in written for name in one.predicted_columns(builder)]
    return Study(
        request.options,
        dataset,
        models,
        specs.texts,
        warnings,
        find_suspects(builder, dataset, scored),
        request.offered,
        builder=builder,
    )


def with_rules(study: Study, request: Request, statistics: Sequence[str] = ()) -> Study:
    """The study with its metrics, and with its rules matched to its models or to `statistics`."""
    check_gate_options(request.options.gates, request.rules)
    assert study.builder is not None
    is_cut = any(model.threshold is not None for model in study.models)
    binder = Binder(
        study.dataset,
        study.models,
        study.builder.metric_column,
        request.metrics or default_metrics(request.options, study.dataset, study.models, is_cut),
        request.specs.metrics,
        statistics,
    )
    metrics, rules = binder.bind(request.rules)
    warnings = list(weighed_by_rules(study.warnings, rules))
    warnings += rule_findings(rules, metrics, study.dataset, study.models)
    if not request.options.given("positive"):
        earlier = _earlier_positives(study, "positive" in request.roles)
        warnings += changed_positive_stops(rules, metrics, study.dataset.target, earlier)
    if "require" in request.offered:
        warnings += lost_rule_stops(rules, request.specs.blank_requires)
    needs_tables = request.options.output.save_model or any(one.spoilers for one in metrics)
    builder = study.builder if needs_tables else None
    return replace(study, metrics=metrics, rules=rules, warnings=warnings, builder=builder)


def _earlier_positives(study: Study, is_named: bool) -> dict[str, str]:
    """`is_named` says whether today's spec names its positive class."""
    target = study.dataset.target
    unnamed = target_of(target.classes, None) if is_named and target.classes else target
    found = {model.name: model.earlier_positive(unnamed.positive_name) for model in study.models}
    return {model: label for model, label in found.items() if label is not None}
