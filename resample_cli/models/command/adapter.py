"""A command, with the methods that the engine calls on an estimator."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd
from numpy.typing import NDArray

from resample_cli.engine.fitting.predict import NoSuchOutput
from resample_cli.models.command import process
from resample_cli.models.command.files import Answer, CsvWriter, Hashes, hashes_of, read_answer
from resample_cli.models.command.process import CommandError
from resample_cli.models.command.template import Template
from resample_cli.records import Floats


@dataclass(frozen=True, eq=False)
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
    keeps_failed_files: bool
    writer: CsvWriter


class CommandAdapter:
    """The command trains and predicts in one run, so `fit` only keeps the rows."""

    def __init__(self, _program: Program, **params: Any) -> None:
        self.program, self.params = _program, params
        self._training: pd.DataFrame | None = None
        # Whether a run read {test} and not {train}, where the file system records that.
        self.ignored_training = False
        # By the rows that were asked about. One run gives both labels and probabilities.
        self._answers: dict[bytes, Answer] = {}

    def fit(
        self, features: pd.DataFrame, targets: NDArray[Any], sample_weight: Floats | None = None
    ) -> Self:
        last = {} if sample_weight is None else {str(self.program.weight): sample_weight}
        self._training = features.copy(deep=False)
        for name, values in (last | {self.program.target: targets}).items():
            self._training[name] = values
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

    def _answer(self, features: pd.DataFrame) -> Answer:
        hashes = hashes_of(features)
        if hashes.tobytes() not in self._answers:
            self._answers[hashes.tobytes()] = self._run(features, hashes)
        return self._answers[hashes.tobytes()]

    def _run(self, features: pd.DataFrame, hashes: Hashes) -> Answer:
        program, folder = self.program, Path(tempfile.mkdtemp(prefix="resample-"))
        paths = {name: folder / f"{name}.csv" for name in ("train", "test", "out")}
        ours = {name: str(path) for name, path in (paths | {"dir": folder}).items()}
        words = program.template.filled({**self.params, **ours, "seed": program.seed})
        is_kept, seen = False, program.classes
        try:
            with process.watched(folder) as group:
                program.writer.write(paths["test"], features, hashes)
                if self._training is not None:
                    program.writer.write(paths["train"], self._training, hashes_of(self._training))
                    seen = self._training[program.target].unique().tolist() if seen else ()
                inputs = [path for path in (paths["train"], paths["test"]) if path.exists()]
                for path in inputs:
                    os.utime(path, (0, path.stat().st_mtime))
                process.run(words, folder, program.timeout, group)
            were_read = [not path.exists() or path.stat().st_atime > 0 for path in inputs]
            self.ignored_training |= were_read == [False, True]
            return read_answer(paths["out"], len(features), program.classes, seen)
        except CommandError as error:
            failure = CommandError(f"{error}{process.last_words(folder)}")
            is_kept = program.keeps_failed_files
            if is_kept:
                failure.add_note(f"Its files are kept. To run it by hand: {shlex.join(words)}")
            raise failure from None
        finally:
            if not is_kept:
                shutil.rmtree(folder, ignore_errors=True)
