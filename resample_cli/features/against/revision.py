"""A copy of an earlier revision, and the process that runs its models."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import cloudpickle

from resample_cli import git
from resample_cli.access_times import mark_unread, was_read
from resample_cli.data.roles import Roles
from resample_cli.engine.fitting.predict import Needs
from resample_cli.engine.gather import ModelRun, Order
from resample_cli.engine.model import Backend, Model
from resample_cli.errors import InputError, ModelError, ResampleError
from resample_cli.features.against.untracked import MOST_FILES, Untracked
from resample_cli.options.parsing import Options
from resample_cli.records import Finding, Plan, Progress
from resample_cli.report import Code, ModelSource
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import quoted

# The libraries load faster without the collector. `main` turns it on again.
_START = f"import gc; gc.disable(); from {__package__}.old_process import main; main()"


@dataclass(eq=False)
class Revision:
    # As the user wrote it.
    name: str
    commit: str
    untracked: Untracked
    # The working directory's place in the copy, and the spec's path from there.
    folder: Path
    spec: str
    process: "subprocess.Popen[bytes]"
    # Where it is HEAD: the tracked files that differ from it in the working tree.
    changed_files: list[Path] | None
    # Today's files that the old code has read so far.
    shared_files: set[str] = field(default_factory=set)
    # Today's tracked files that differ from its own, and that were read while its programs ran.
    read_meanwhile: set[Path] = field(default_factory=set)

    @property
    def is_checked_out(self) -> bool:
        return self.changed_files == []

    def ask(self, question: object, progress: Progress) -> Any:
        assert self.process.stdin is not None and self.process.stdout is not None
        try:
            cloudpickle.dump(question, self.process.stdin)
            self.process.stdin.flush()
            while isinstance(answer := pickle.load(self.process.stdout), Told):
                getattr(progress, answer.method)(*answer.arguments)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise ModelError(
                f"The process that runs {quoted(self.name)} ended without an answer.",
                "Check that revision out, and run its spec there to see why.",
            ) from error
        if isinstance(answer, ResampleError):
            answer.where = ", ".join(filter(None, [f"At {self.name}", answer.where]))
            raise answer
        return answer

    def describe(self, tables: Sequence[Table], roles: Roles, options: Options) -> list["OldModel"]:
        """The old spec's models, under the names that it gives them."""
        question = Describe(self.untracked, self.folder, self.spec, tables, roles, options)
        source = ModelSource(kind="revision", commit=self.commit)
        models = self.ask(question, Progress())
        return [replace(model, source=source, revision=self) for model in models]

    def run(self, models: Sequence["OldModel"], order: Order) -> list[ModelRun]:
        names = [model.written_name for model in models]
        question = Run(names, order.plans, order.job.needs, order.job.threads)
        watched = self._watch() if any(model.starts_programs for model in models) else {}
        runs, shared, doubts = self.ask(question, order.progress)
        self.read_meanwhile |= {source for file, source in watched.items() if was_read(file)}
        self.shared_files |= shared
        sides = [model.name for model in models]
        doubts += map(self._shared, self.untracked.by_folder(self.shared_files))
        findings = [replace(doubt, models=sides) for doubt in doubts]
        return [
            replace(runs[name], model=model, findings=findings)
            for name, model in zip(names, models, strict=True)
        ]

    def _watch(self) -> dict[Path, Path]:
        """Mark today's changed files as unread. Python may read only their bytecode."""
        return {
            file: source
            for source in islice(self.untracked.changed, MOST_FILES)
            for file in (source, *source.parent.glob(f"__pycache__/{source.stem}.*.pyc"))
            if mark_unread(file)
        }

    def _shared(self, name: str) -> Finding:
        remedy = "Or open it by a relative path."
        if self.untracked.holder_of(name) is not None:
            remedy = "Or, unless it holds secrets, commit it and open it by a relative path."
        return Finding(
            Code.SHARED_CODE,
            f"The old code read today's {quoted(name)}, and no copy from {quoted(self.name)}. A "
            "change to it is in both sides, so this comparison cannot show that change.",
            remedy=f"If it can change a prediction, gate a fixed bound. {remedy}",
            column=name,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class OldModel(Model):
    """A model that lives in the process with the revision's code."""

    # Its name in the old spec.
    written_name: str
    # What its spec had for the keys that both sides take from today's.
    training_keys: Mapping[str, object] = field(default_factory=dict)
    # Those of its spec, which this run does not judge.
    rules: Sequence[str] = ()
    # None until it has left that process.
    revision: Revision | None = None

    @property
    def backend(self) -> Backend:
        assert self.revision is not None
        return self.revision.run

    def earlier_positive(self, default: str | None) -> str | None:
        named = self.training_keys["positive"]
        return default if named is None else str(named)


def open_revisions(
    references: Mapping[str, str], spec: str, stack: ExitStack
) -> dict[str, Revision]:
    """Each side's revision. Sides that are one commit share it, and so its fits."""
    root = git.root_of(Path(spec).resolve().parent)
    commits = {side: git.commit_of(name, root) for side, name in references.items()}
    opened: dict[str, Revision] = {}
    for side, commit in commits.items():
        if commit not in opened:
            opened[commit] = stack.enter_context(_opened(references[side], commit, root, spec))
    return {side: opened[commit] for side, commit in commits.items()}


@contextmanager
def _opened(name: str, commit: str, root: Path, spec: str) -> Iterator[Revision]:
    """Copy a revision and start its process."""
    here = Path.cwd().resolve()
    with tempfile.TemporaryDirectory(prefix="resample-", ignore_cleanup_errors=True) as scratch:
        old = Path(scratch).resolve() / "tree"
        git.copy_tree(commit, root, old)
        old_spec = _old_place(Path(spec).absolute(), root, old)
        if not old_spec.is_file():
            raise InputError(
                f"This spec did not exist at {quoted(name)} ({commit[:12]}).",
                "There is nothing to compare with yet: gate it with `resample cv` until it is "
                "merged. If it was moved, compare with a revision that has it in this place.",
                spec,
            )
        only_today = _only_today(git.untracked(root), root, old)
        differing = git.differing(commit, root)
        untracked = Untracked(root, old, only_today, differing)
        untracked.lend()
        folder = old / here.relative_to(root) if here.is_relative_to(root) else here
        folder.mkdir(parents=True, exist_ok=True)
        relative = os.path.relpath(old_spec, folder)
        with _started() as process:
            changed = differing if git.is_head(commit, root) else None
            yield Revision(name, commit, untracked, folder, relative, process, changed)


def _old_place(spec: Path, root: Path, old: Path) -> Path:
    """The spec in the copy. A link within the checkout leads where it led at that revision."""
    spec = Path(os.path.normpath(spec))
    top = next((folder for folder in spec.parents if folder.resolve() == root), None)
    place = spec.resolve() if top is None else (old / spec.relative_to(top)).resolve()
    # An absolute link leads back into the checkout.
    is_todays = place.is_relative_to(root) and not place.is_relative_to(old)
    return old / place.relative_to(root) if is_todays else place


def _only_today(names: Sequence[str], root: Path, old: Path) -> set[str]:
    """Those of the untracked files and folders that the revision does not have either."""
    found = set()
    for name in names:
        if not os.path.lexists(old / name):
            found.add(name)
        elif (root / name).is_dir() and not (old / name).is_symlink():
            inside = [f"{name}/{entry.name}" for entry in (root / name).iterdir()]
            found |= _only_today(inside, root, old)
    return found


@contextmanager
def _started() -> Iterator["subprocess.Popen[bytes]"]:
    # Without this, bytecode of a linked file would be written into the working tree.
    environment = {
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", _START],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, **environment},
    )
    try:
        yield process
    finally:
        process.kill()
        with suppress(OSError):
            process.__exit__(None, None, None)


@dataclass(frozen=True)
class Describe:
    """Asks for the old spec's models. The answer is a list of them, without their estimators."""

    untracked: Untracked
    # The working directory, in the old copy, and the spec's path from there.
    folder: Path
    spec: str
    tables: Sequence[Table]
    roles: Roles
    options: Options
    # The user's own PYTHONPATH. The process was started with another.
    python_path: str = field(default_factory=lambda: os.environ.get("PYTHONPATH", ""))


@dataclass(frozen=True)
class Run:
    """Asks for those models' runs, and the names of today's files that they read.

    Before the answer, Progress may be told of the work.
    """

    models: Sequence[str]
    plans: Mapping[str, Plan]
    needs: Needs
    threads: int


@dataclass(frozen=True)
class Told:
    """A call of one of Progress's methods."""

    method: str
    arguments: tuple[object, ...]
