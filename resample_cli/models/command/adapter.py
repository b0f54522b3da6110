"""A command, with the methods that the engine calls on an estimator."""

import re
import shlex
import shutil
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resample_cli.access_times import mark_unread, shows_reads, was_read, was_read_then_written
from resample_cli.checks.lookups import PICKLES
from resample_cli.engine.fitting.predict import NoSuchOutput
from resample_cli.engine.own_code.mentions import stored_files
from resample_cli.engine.probes.batches import DEPENDS_ON_BATCH
from resample_cli.engine.probes.faults import (
    IGNORES_MODEL_FILE,
    IGNORES_TEST_ROWS,
    IGNORES_TRAINING,
    OPENS_TABLE,
    RESUMES,
    USES_STALE_FILE,
    NotesFaults,
)
from resample_cli.models.command import process, trials
from resample_cli.models.command.files import Answer, CsvWriter, Hashes, hashes_of, read_answer
from resample_cli.models.command.process import CommandError, SurplusLines
from resample_cli.models.command.template import Template
from resample_cli.records import Floats, Ints

_TEXTS = (".csv", ".tsv", ".txt", ".md", ".json", ".jsonl", ".db", ".sqlite")
_MODELS = (*PICKLES, ".rds", ".onnx", ".cbm", ".ubj", ".pt", ".pth", ".h5", ".keras")
# By its name or its option: a file that a sound run may not need.
_SPARE = re.compile(r"(?i)fall.?back|backup|cache")


@dataclass(eq=False)
class Program:
    """What all the runs of one model's command share."""

    template: Template
    seed: int
    timeout: float | None
    # The names of the last columns of {train}.
    target: str
    weight: str | None
    # The target's own labels. Empty for a regression.
    classes: Sequence[Any]
    is_ranked: bool
    keeps_failed_files: bool
    writer: CsvWriter
    # The index of the table. None with a test file, or if it does not tell the rows apart.
    row_labels: pd.Index | None
    # The files that its scripts mention, and that hold the targets of test rows.
    tables: Sequence[str]
    # None once it has been tried on a few test rows by themselves.
    batch_trial: trials.BatchTrial | None
    # Each set of files beside its scripts with which it was tried on half the training rows.
    tried_files: set[tuple[str, ...]] = field(default_factory=set)
    # The files beside its scripts that a run has written anew.
    rewritten: set[Path] = field(default_factory=set)
    # What any run has shown.
    faults: set[str] = field(default_factory=set)

    def file_order(self, rows: pd.DataFrame) -> Ints:
        """A holdout shuffles its rows, which keep their labels."""
        if self.row_labels is None:
            return np.arange(len(rows))
        return np.argsort(self.row_labels.get_indexer(rows.index), kind="stable")


class CommandAdapter(NotesFaults):
    """The command trains and predicts in one run, so `fit` only keeps the rows."""

    def __init__(self, _program: Program, **params: Any) -> None:
        self.faults = _program.faults
        self.program, self.params = _program, params
        self._training: pd.DataFrame | None = None
        # By the rows that were asked about. One run gives both labels and probabilities.
        self._answers: dict[bytes, Answer] = {}

    def fit(
        self, features: pd.DataFrame, targets: NDArray[Any], sample_weight: Floats | None = None
    ) -> Self:
        last = {} if sample_weight is None else {str(self.program.weight): sample_weight}
        self._training = features.copy(deep=False)
        for name, values in (last | {self.program.target: targets}).items():
            self._training[name] = np.asarray(values)
        self._training = self._training.take(self.program.file_order(features))
        return self

    def predict(self, features: pd.DataFrame) -> NDArray[Any]:
        return self._answer(features).predicted

    def predict_proba(self, features: pd.DataFrame) -> Floats:
        probabilities = self._answer(features).probabilities
        if probabilities is None:
            raise NoSuchOutput(
                "a metric or a threshold needs probabilities, but the command wrote only "
                f"`prediction`. Let it write p_{self.program.classes[-1]} and the like too"
            )
        return probabilities

    def numbers_for(self, features: pd.DataFrame) -> Floats:
        """The values or the probabilities of rows that were made up, with no further trials."""
        answer = self._trial(self._training, features, hashes_of(features))
        if answer is None or not trials.is_graded(answer):
            raise CommandError("it gave no numbers for these rows.")
        return trials.numbers_of(answer)

    def _answer(self, features: pd.DataFrame) -> Answer:
        hashes = hashes_of(features)
        if hashes.tobytes() not in self._answers:
            order = self.program.file_order(features)
            answer = self._checked_run(features.take(order), hashes[order])
            self._answers[hashes.tobytes()] = answer.take(np.argsort(order))
        return self._answers[hashes.tobytes()]

    def _checked_run(self, features: pd.DataFrame, hashes: Hashes) -> Answer:
        """The trials come first, so that any file which the script leaves is of the real run."""
        program, training = self.program, self._training
        files, halved, alone = stored_files(program.template.fixed_words), None, None
        # A trial on half the rows shows a checkpoint, also one that the first run has left.
        if training is not None and files not in program.tried_files:
            program.tried_files.add(files)
            halved = self._trial(training.head(len(training) // 2), features, hashes)
        rows = np.empty(0, np.intp)
        if program.batch_trial is not None and len(features) >= trials.MANY_VALUES:
            rows, program.batch_trial = program.batch_trial(features), None
            alone = self._trial(training, features.iloc[rows], hashes[rows])
        tables = list(filter(mark_unread, map(Path, program.tables)))
        # A table or a log may rightly be read, and written again with one more line.
        states = [Path(one) for one in files if training is not None and not one.endswith(_TEXTS)]
        states = list(filter(mark_unread, states))
        times = {path: path.stat().st_mtime_ns for path in states}
        models = {} if training is not None else _model_files(program.template.fixed_words)
        answer = self._run(training, features, hashes)
        # A file that the run has written is an output.
        inputs = [file for file, written in models.items() if _written_at(file) == written]
        if not all(map(was_read, inputs)):
            self.faults.add(IGNORES_MODEL_FILE)
        if any(map(was_read_then_written, states)):
            self.faults.add(RESUMES)
        self._check_are_rewritten(times)
        if any(map(was_read, tables)):
            self.faults.add(OPENS_TABLE)
        if trials.is_graded(answer) and trials.are_the_same(answer, halved):
            self.faults.add(IGNORES_TRAINING)
        if alone is not None and trials.are_relabelled(alone, answer, rows):
            self.faults.add(DEPENDS_ON_BATCH)
        elif alone is not None and trials.have_moved(alone, answer, rows):
            again = (self._trial(training, features.iloc[rows], hashes[rows]) for _ in range(2))
            if trials.is_beyond_noise(alone, answer, rows, again):
                self.faults.add(DEPENDS_ON_BATCH)
        return answer

    def _check_are_rewritten(self, times: Mapping[Path, int]) -> None:
        """`times` says when each file was last written before the run that has just ended."""
        for path in filter(Path.exists, times):
            if path.stat().st_mtime_ns != times[path]:
                self.program.rewritten.add(path)
            elif path in self.program.rewritten and was_read(path):
                self.faults.add(USES_STALE_FILE)

    def _trial(
        self, training: pd.DataFrame | None, features: pd.DataFrame, hashes: Hashes
    ) -> Answer | None:
        """None if it fails, since only a real run must succeed."""
        try:
            return self._run(training, features, hashes)
        except SurplusLines:
            self.faults.add(IGNORES_TEST_ROWS)
        except CommandError:
            pass
        return None

    def _run(self, training: pd.DataFrame | None, features: pd.DataFrame, hashes: Hashes) -> Answer:
        program = self.program
        folder = Path(tempfile.gettempdir(), f"resample-{uuid.uuid4().hex}").absolute()
        paths = {name: folder / f"{name}.csv" for name in ("train", "test", "out")}
        ours = {name: str(path) for name, path in (paths | {"dir": folder}).items()}
        words = program.template.filled({**self.params, **ours, "seed": program.seed})
        is_kept, seen = False, program.classes
        try:
            with process.watched(folder) as group:
                # Only now, so that a worker which is killed at any moment leaves no folder.
                folder.mkdir(mode=0o700)
                program.writer.write(paths["test"], features, hashes)
                if training is not None:
                    program.writer.write(paths["train"], training, hashes_of(training))
                    seen = training[program.target].unique().tolist() if seen else ()
                inputs = [path for path in (paths["train"], paths["test"]) if path.exists()]
                for path in inputs:
                    mark_unread(path)
                process.run(words, folder, program.timeout, group)
            if list(map(was_read, inputs)) == [False, True]:
                self.faults.add(IGNORES_TRAINING)
            return read_answer(
                paths["out"], len(features), program.classes, seen, program.is_ranked
            )
        except CommandError as error:
            failure = type(error)(f"{error}{process.last_words(folder)}")
            is_kept = program.keeps_failed_files
            if is_kept:
                failure.add_note(f"Its files are kept. To run it by hand: {shlex.join(words)}")
            raise failure from None
        finally:
            if not is_kept:
                shutil.rmtree(folder, ignore_errors=True)


def _model_files(words: Sequence[str]) -> dict[Path, int | None]:
    """The arguments that are files of models, now marked as unread, and when each was written."""
    files = (
        Path(word)
        for before, word in pairwise(words)
        if word.lower().endswith(_MODELS) and not _SPARE.search(f"{before} {word}")
    )
    return {file: _written_at(file) for file in files if file.is_file() and shows_reads(file)}


def _written_at(file: Path) -> int | None:
    return file.stat().st_mtime_ns if file.exists() else None
