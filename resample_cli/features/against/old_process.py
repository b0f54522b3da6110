"""The process that has the old revision's code. It builds that revision's models, and runs them."""

import gc
import os
import pickle
import traceback
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import BinaryIO

from resample_cli.engine.cache.watch import Watch
from resample_cli.engine.gather import ModelRun, Order
from resample_cli.engine.job import Job
from resample_cli.engine.model import Model, run_models
from resample_cli.engine.own_code.mentions import with_mentioned
from resample_cli.engine.parallel.runner import Runner
from resample_cli.errors import USER_FAILURES, InputError, ModelError, ResampleError
from resample_cli.features.against.old_code import OldCode
from resample_cli.features.against.revision import Describe, OldModel, Run, Told
from resample_cli.features.against.shared_keys import training_keys
from resample_cli.features.against.untracked import CODE, Untracked
from resample_cli.features.against.variables import changed_variable_doubts
from resample_cli.features.search.tuners import inner_tuner
from resample_cli.metrics.requests import request_from_flag
from resample_cli.models.matching import shared_task
from resample_cli.models.specs import Specs, read_specs
from resample_cli.models.written import InSpec, Written
from resample_cli.options.groups import ModelOptions
from resample_cli.options.names import Name
from resample_cli.process import settings_restored
from resample_cli.records import Progress
from resample_cli.records.model import not_to_be_fitted
from resample_cli.spec.keys import SpecKeys
from resample_cli.steps.request import Request
from resample_cli.steps.study import Study, build_study, data_of, with_rules
from resample_cli.text.phrases import cause, folded

# Libraries open these without Python.
_COMPILED = (".parquet", ".feather", ".arrow", ".h5", ".hdf5", ".duckdb", ".onnx")


@dataclass
class _Parent(Progress):
    pipe: BinaryIO

    def send(self, message: object) -> None:
        self.pipe.write(pickle.dumps(message))
        self.pipe.flush()

    def add(self, steps: int) -> None:
        self.send(Told("add", (steps,)))

    def advance(self) -> None:
        self.send(Told("advance", ()))

    def note(self, message: str) -> None:
        self.send(Told("note", (message,)))


def main() -> None:
    gc.freeze()
    gc.enable()
    # The user's code may print or read, so the pipes move away from the standard streams.
    questions, parent = os.fdopen(os.dup(0), "rb"), _Parent(os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    try:
        with settings_restored():
            asked, watch = pickle.load(questions), Watch()
            inherited = set(os.environ)
            with watch.watching():
                study, keys = _read(asked)
            at_first = list(watch.dependencies().files)
            parent.send([_without_code(model, keys) for model in study.to_run])
            with closing(Runner(study.options.engine, 1, parent.note)) as runner:
                while True:
                    runs = _run(study, pickle.load(questions), runner, parent)
                    fits = (result for run in runs.values() for result in run.results)
                    read = {*at_first, *(path for fit in fits for path in fit.dependencies.files)}
                    named = [file for model in study.to_run for file in model.named_files]
                    doubts = changed_variable_doubts(asked.untracked, [*read, *named], inherited)
                    parent.send((runs, _todays_files(asked, study, read), list(doubts)))
    except (EOFError, BrokenPipeError, KeyboardInterrupt):
        return
    except USER_FAILURES as error:
        known = error if isinstance(error, ResampleError) else ModelError(cause(error))
        known.add_note("".join(traceback.format_exception(error)))
        parent.send(known)


def _read(asked: Describe) -> tuple[Study, SpecKeys]:
    """The old spec's models on today's tables, with today's roles and options; and its own keys."""
    OldCode(asked.untracked.today, asked.untracked.old).install(asked.python_path)
    asked.untracked.protect(asked.options.engine.cache)
    os.chdir(asked.folder)
    options = asked.options
    # A flag that applies to today's models need not apply to the old ones.
    unflagged = type(options.models)().with_defaults({**dict(options.models), "models": []})
    lenient = read_specs([asked.spec], unflagged)
    specs = _for_todays_data(read_specs([asked.spec], _as_flags(options.models, lenient)), asked)
    for trained in specs.trained:
        _check_in_git(trained, asked.untracked)
    if (task := shared_task(specs.models)) not in (None, asked.roles.task):
        raise InputError(f"Its models are for {task}, and today's are not.")
    # Only a search needs a metric here: the old spec's first, unless a flag names one.
    has_search = any(isinstance(model, InSpec) and model.has_search for model in specs.models)
    flags = options.metrics.metrics[:1] if has_search else []
    metrics = [request_from_flag(text, specs.metrics) for text in flags] or specs.metrics[:1]
    request = Request("", specs, options, {}, metrics, (), (), takes_trained=True)
    study = build_study(data_of(asked.tables, asked.roles, specs), request)
    keys = specs.specs[0].keys
    if not study.searched:
        return study, keys
    ungated = replace(request, options=replace(options, gates=type(options.gates)()))
    tuning = with_rules(replace(study, models=study.searched), ungated).metrics
    return replace(study, metrics=tuning), keys


def _check_in_git(trained: Written, untracked: Untracked) -> None:
    """Refuse a trained model whose file, named or merely opened by its loader, is today's."""
    watch = Watch()
    with watch.watching():
        named = trained.model_file()
    for name in filter(None, [named, *watch.dependencies().files]):
        is_elsewhere = name == named and not Path(name).resolve().is_relative_to(untracked.old)
        if is_elsewhere or untracked.todays_name(name):
            raise InputError(
                "This model is not in git, so both sides would be today's file.",
                "Keep the earlier file, and compare the two: old=EARLIER new=FILE.",
                Path(name).name,
            )


def _todays_files(asked: Describe, study: Study, paths: Collection[str]) -> set[str]:
    """`paths` were read in building the models, or in their fits. The data are meant to be."""
    names = {asked.untracked.todays_name(path) for path in paths if not path.endswith(CODE)}
    given = (file for model in study.to_run for file in model.named_files)
    names |= {asked.untracked.todays_name(file) for file in given if not _is_a_tool(file)}
    # What another program or compiled code has read shows only in the times of access.
    has_program = any(model.starts_programs for model in study.to_run)
    names |= {name for name in asked.untracked.opened() if has_program or name.endswith(_COMPILED)}
    mentioned = [file for model in study.to_run for file in with_mentioned(model.named_files)]
    names |= asked.untracked.originals_of([*paths, *mentioned])
    sources = [table.source for table in asked.tables]
    data = {*map(asked.untracked.todays_name, sources), *asked.untracked.originals_of(sources)}
    # A .env file holds this machine's variables, which both sides share in any case.
    return {name for name in names - data if name is not None and Path(name).name != ".env"}


def _is_a_tool(file: str) -> bool:
    """Whether it is of a virtual environment, which both sides are meant to share."""
    return any((folder / "pyvenv.cfg").exists() for folder in Path(file).absolute().parents)


def _as_flags(options: ModelOptions, specs: Specs) -> ModelOptions:
    """The flags about columns, as far as some old model can follow them."""
    names = {"drop"}.union(*(model.options_used() for model in specs.models if model.can_refit))
    flags = ModelOptions(**{name: getattr(options, name) for name in options.given(*names)})
    return flags.with_defaults({"trust": options.trust, "model_output": options.model_output})


def _for_todays_data(specs: Specs, asked: Describe) -> Specs:
    """A column that had a role then stays no feature, and one that is gone need not be dropped."""
    keys, present = specs.specs[0].keys, {folded(name) for name in asked.tables[0].names}
    had_roles = [Name(name) for name in (keys.target, keys.group, keys.time, keys.weight) if name]
    wanted = {folded(name) for name in asked.options.models.models}
    models = []
    for model in specs.models:
        assert isinstance(model, InSpec)
        if not wanted or folded(model.name) in wanted:
            unnamed = [] if model.columns.features or model.came_trained else had_roles
            drop = [
                name for name in (*model.columns.drop, *unnamed) if folded(name.text) in present
            ]
            models.append(replace(model, columns=replace(model.columns, drop=drop)))
    if not models:
        raise InputError("The spec had no model of that name.", "Leave --model out.")
    return replace(specs, models=models)


def _without_code(model: Model, keys: SpecKeys | None = None) -> OldModel:
    """What the other process can know of a model, without importing anything that is old."""
    facts = {field.name: getattr(model, field.name) for field in fields(Model)}
    candidates = tuple(
        replace(not_to_be_fitted(threshold=one.threshold)[0], params=one.params)
        for one in model.candidates
    )
    facts |= {"candidates": candidates, "can_be_saved": False}
    if keys is not None:
        facts |= {"training_keys": training_keys(keys), "rules": keys.require}
    return OldModel(**facts, written_name=model.name)


def _run(study: Study, asked: Run, runner: Runner, parent: Progress) -> dict[str, ModelRun]:
    models = [model for model in study.to_run if model.name in asked.models]
    tuner = inner_tuner(study) if study.searched else None
    job = Job(
        study.dataset,
        [],
        asked.needs,
        study.seed,
        tuner,
        study.planner.validation,
        threads=asked.threads,
        watch=Watch(),
    )
    for model in models:
        model.check(asked.plans.values())
    runner.threads = asked.threads
    runs = run_models(models, Order(job, asked.plans, runner, parent))
    return {run.model.name: replace(run, model=_without_code(run.model)) for run in runs}
