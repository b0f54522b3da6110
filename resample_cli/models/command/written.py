"""The kind of model that is a command. With {train} it is fitted, and without it came trained."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from resample_cli.checks.lookups import PICKLES, lookup_doubts
from resample_cli.checks.memorised import memorised_doubts
from resample_cli.checks.r_files import kept_row_findings
from resample_cli.checks.table_readers import holds_tested_rows, is_table_or_copy
from resample_cli.checks.twin_files import stale_copy_doubts
from resample_cli.data.builder import DatasetBuilder
from resample_cli.engine.cache.fingerprint import Unseen
from resample_cli.engine.cache.watch import content_digest
from resample_cli.engine.fitting.preprocess import given_frame
from resample_cli.engine.gather import ModelRun, Order, fit_on_every_split
from resample_cli.engine.given_model import GivenModel
from resample_cli.engine.model import Backend, Model
from resample_cli.engine.own_code.mentions import (
    code_files,
    imported_by,
    stored_files,
    variables_in,
    with_mentioned,
)
from resample_cli.errors import InputError
from resample_cli.models.command.adapter import CommandAdapter, Program
from resample_cli.models.command.files import CsvWriter
from resample_cli.models.command.pickled import pickled_model_findings
from resample_cli.models.command.spellings import spellings_of
from resample_cli.models.command.template import Template, read_template
from resample_cli.models.command.trials import batch_trial
from resample_cli.models.estimator.candidates import Search
from resample_cli.models.estimator.checks import range_warnings
from resample_cli.models.estimator.components import ComponentReader
from resample_cli.models.written import InSpec, Setting, check_threshold
from resample_cli.records import (
    THRESHOLD,
    Candidate,
    Component,
    Dataset,
    Feature,
    Finding,
    Plan,
    digest,
    tested_lines,
)
from resample_cli.records.columns import Verbatim
from resample_cli.report import Code, ModelSource, Recipe
from resample_cli.spec.objects import key_of, reportable
from resample_cli.text.phrases import quoted


@dataclass(frozen=True, eq=False, kw_only=True)
class CommandModel(Model):
    template: Template
    # Whether `deps` says what the command rests on.
    has_deps: bool
    assumed_whole: tuple[str, ...] = ()

    @property
    def backend(self) -> Backend:
        return _run_apart

    def code(self) -> list[Any]:
        if not self.has_deps:
            raise Unseen("its command has no `deps`, so a change to its code could not be seen")
        program = shutil.which(self.template.words[0]) or ""
        names = with_mentioned(self.named_files)
        files = [(name, content_digest(name)) for name in names]
        keys = [candidate.estimator.key for candidate in self.candidates]
        return [self.template.words, keys, content_digest(program), files, variables_in(names)]

    def own_code(self) -> set[Path]:
        return code_files(self.template.fixed_words)

    def recipe(self, dataset: Dataset) -> Recipe:
        return self.recipe_of(f"the command `{self.template}`", [], dataset)


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainedCommand(GivenModel):
    predictor: CommandAdapter
    came_trained: bool = True
    # Whether it may be run a few more times, on many rows that were made up.
    takes_trials: bool

    def own_code(self) -> set[Path]:
        return code_files(self.predictor.program.template.fixed_words)

    def findings_on(self, dataset: Dataset, plan: Plan) -> list[Finding]:
        if not self.takes_trials:
            return []
        rows = np.unique(tested_lines(plan.splits)[0])
        frame = given_frame(dataset, self.candidates[0].features, rows)
        truth = dataset.target.decode(dataset.target.values[rows])
        words = self.predictor.program.template.fixed_words
        found = list(pickled_model_findings(self.name, words, frame, truth))
        return found or list(memorised_doubts(self, self.predictor.numbers_for, dataset, plan))


def _run_apart(models: Sequence[Model], order: Order) -> list[ModelRun]:
    """A backend of their own lets the other models of a run keep their workers and their cache."""
    return fit_on_every_split(models, order)


@dataclass(frozen=True)
class _CommandSpec(InSpec):
    needs_matching = True

    @property
    def where(self) -> str:
        return self.at("command")

    @cached_property
    def template(self) -> Template:
        assert self.keys.command is not None
        names = [*self.keys.params, *(name for name in self.keys.search if name != THRESHOLD)]
        return read_template(self.keys.command, names, self.where)

    @property
    def runs_r(self) -> bool:
        return Path(self.template.words[0]).stem in ("Rscript", "R")

    def options_used(self) -> set[str]:
        return set() if self.keys.features else {"features"}

    def features(self, builder: DatasetBuilder, beside_refits: bool) -> tuple[Feature, ...]:
        return builder.features(replace(self.columns, form="raw"), self.name)

    def _candidate(self, features: tuple[Feature, ...], setting: Setting) -> Candidate:
        target, group, time = setting.dataset.target, setting.dataset.group, setting.dataset.time
        names = {feature.name for feature in features}
        # A script that is given the group or the time may rightly take their rows together.
        sees_roles = any(role is not None and role.name in names for role in (group, time))
        table, files = setting.builder.tables[-1], stored_files(self.template.fixed_words)
        last = [target.name, *([target.weights.name] if target.weights else [])]
        spellings, texts = spellings_of(setting.builder, sorted(names), last)
        index = setting.builder.raw_parts(target.name)[0].index
        program = Program(
            self.template,
            setting.seed,
            self.keys.timeout,
            target.name,
            target.weights.name if target.weights else None,
            target.classes.levels.tolist() if target.classes else (),
            setting.builder.roles.ranks_queries,
            setting.is_debugging,
            CsvWriter(len(setting.dataset), spellings),
            index if index.is_unique and not setting.dataset.test_file_rows else None,
            [one for one in files if holds_tested_rows(one, table)],
            None if sees_roles else batch_trial(self.template.fixed_words, time is not None),
        )
        facts = [
            self.template.words,
            self.keys.params,
            self.keys.timeout,
            digest([repr(spellings)]),
            program.is_ranked,
        ]
        key = key_of(facts, self.where)
        adapter = Component(CommandAdapter, {"_program": program, **self.keys.params}, key)
        is_weighted = target.weights is not None and self.keys.weighted
        candidate = Candidate(features, "raw", None, (), adapter, self.keys.threshold, {})
        return replace(candidate, weighted=is_weighted, verbatim=Verbatim(texts) if texts else None)

    def _facts(self, candidates: Sequence[Candidate], setting: Setting) -> dict[str, Any]:
        """What both kinds of Model are told. Only a run shows whether it gives probabilities."""
        target = setting.dataset.target
        if candidates[0].threshold is not None:
            check_threshold(self.name, target, True, self.at())
        return {
            "name": self.name,
            "candidates": tuple(candidates),
            "gives_probabilities": target.classes is not None,
            "gives_ranking": target.classes is not None,
            "may_lack_scores": True,
            "starts_programs": True,
            "named_files": self._files(candidates),
            "fixed_params": reportable(self.keys.params),
        }

    def _files(self, candidates: Sequence[Candidate]) -> tuple[str, ...]:
        """Those of `deps`, and any that the command or a parameter names, also as `-m module`."""
        values = {
            v for one in candidates for v in one.estimator.params.values() if isinstance(v, str)
        }
        files = {word for word in (*self.template.fixed_words, *values) if os.path.isfile(word)}  # noqa: PTH113
        for flag, module in pairwise(self.template.words):
            if flag == "-m" and all(map(str.isidentifier, module.split("."))):
                files |= set(_files_in(module.replace(".", os.sep)))
        for position, name in enumerate(self.keys.deps or ()):
            if not Path(name).exists():
                remedy = "List files and folders, from the working directory."
                raise InputError(f"There is no {quoted(name)}.", remedy, self.at("deps", position))
            files |= {name} if Path(name).is_file() else set(_files_in(name))
        return tuple(sorted(files))

    def findings(self, models: Mapping[str, Model], setting: Setting) -> Iterator[Finding]:
        """A script that opens the whole table can read the targets of the test rows."""
        words = self.template.fixed_words
        # Both formats can run code, and another program may be a sandbox.
        closed = PICKLES if self.runs_r else (*PICKLES, ".rds")
        files = [one for one in (*words, *stored_files(words)) if Path(one).suffix not in closed]
        yield from lookup_doubts(self.name, files, setting.dataset)
        yield from stale_copy_doubts(self.name, imported_by(words))
        for word in words:
            if any(is_table_or_copy(word, table.source) for table in setting.builder.tables):
                yield Finding(
                    Code.LEAKAGE,
                    f"The command of {quoted(self.name)} is given {quoted(word)}, which holds the "
                    "targets of the test rows.",
                    remedy="Let it read only {train} and {test}.",
                    column=word,
                    models=[self.name],
                )


def _files_in(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if name not in ("__pycache__", ".git")]
        yield from (str(Path(parent, name)) for name in names)


@dataclass(frozen=True)
class _Fitted(_CommandSpec):
    can_refit = True
    takes_keys = (
        "params", "search", "simpler", "trials", "features", "drop", "weighted", "deps", "timeout",
    )  # fmt: skip

    def build(self, features: tuple[Feature, ...], setting: Setting) -> Model:
        base = self._candidate(features, setting)
        search = Search(self, ComponentReader(self.document, setting.seed), base)
        candidates, lower_is_simpler = search.expand()
        return CommandModel(
            **self._facts(candidates, setting),
            can_refit=True,
            searched=bool(search.dimensions),
            lower_is_simpler=lower_is_simpler,
            assumed_whole=search.assumed_whole(),
            template=self.template,
            has_deps=self.keys.deps is not None,
        )

    def findings(self, models: Mapping[str, Model], setting: Setting) -> Iterator[Finding]:
        model = models[self.name]
        assert isinstance(model, CommandModel)
        yield from super().findings(models, setting)
        yield from range_warnings(self.name, model.assumed_whole)

    def origin(self, beside_trained: bool) -> object:
        return id(self.document) if self.document.lines or beside_trained else None


@dataclass(frozen=True)
class _Trained(_CommandSpec):
    came_trained = True
    takes_keys = ("params", "features", "drop", "deps", "timeout")

    def build(self, features: tuple[Feature, ...], setting: Setting) -> Model:
        candidate = self._candidate(features, setting)
        # Without a file to hold the model, it may be a service that charges for each row.
        words = self.template.fixed_words
        has_files = bool(stored_files(words)) or sum(map(os.path.isfile, words[1:])) > 1
        return TrainedCommand(
            **self._facts([candidate], setting),
            takes_trials=has_files and not setting.is_dry_run,
            predictor=candidate.estimator.build(),
            source=ModelSource(kind="trained", command=str(self.template)),
        )

    def findings(self, models: Mapping[str, Model], setting: Setting) -> Iterator[Finding]:
        yield from super().findings(models, setting)
        table = setting.builder.tables[-1]
        for file in with_mentioned(filter(os.path.isfile, self.template.fixed_words)):
            if self.runs_r and file.lower().endswith(".rds"):
                yield from kept_row_findings(self.name, file, table)

    def origin(self, beside_trained: bool) -> object:
        """The files that hold the model, such as prod.rds."""
        words = [*self.template.fixed_words[1:], *map(str, self.keys.params.values())]
        files = with_mentioned(filter(os.path.isfile, words))
        return frozenset({Path(one).resolve() for one in files} - code_files(words)) or None


def command_spec(*fields: Any) -> InSpec:
    """`fields` are those of an InSpec."""
    fitted = _Fitted(*fields)
    return fitted if "train" in fitted.template.placeholders else _Trained(*fields)
