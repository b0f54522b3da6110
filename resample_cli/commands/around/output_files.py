"""The files that a run writes. They are checked before the work, and replaced together after it."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from resample_cli.commands.around.presentation import Report
from resample_cli.errors import InputError, ResampleError, replaced_input_error
from resample_cli.options.arguments import paths_in
from resample_cli.options.groups import OutputOptions
from resample_cli.steps.part import Part
from resample_cli.text.phrases import cause, listing

WRITERS: dict[str, Callable[[Report], str]] = {
    "brief": Report.to_brief,
    "json": Report.to_json,
    "markdown": Report.to_markdown,
    "csv": Report.to_csv,
    "html": Report.to_html,
    "junit": Report.to_junit,
    "summary": Report.to_summary,
}
_FORMATS = {".json": "json", ".md": "markdown", ".csv": "csv", ".html": "html", ".xml": "junit"}
# The bytes of a file or, for a long table, the function that writes them.
Content = bytes | Callable[[BinaryIO], None]


def check_destinations(options: OutputOptions, inputs: Sequence[object]) -> None:
    """Refuse an output that cannot be written, or that would replace one of the `inputs`."""
    for name in options.outputs:
        if Path(name).suffix.lower() not in _FORMATS:
            raise InputError(
                "The format cannot be told from this name.",
                f"End it in one of {listing(_FORMATS)}.",
                name,
            )
    if options.predictions:
        check_ending(options.predictions, "Predictions are saved as CSV.", ".csv", ".csv.gz")
    if options.changes:
        check_ending(options.changes, "The changes are saved as CSV.", ".csv")
    if model := options.save_model:
        check_ending(model, "A model is saved with joblib or skops.", ".joblib", ".skops")
    if options.figures is not None:
        _check_folder(options.figures)
    seen: set[str] = set()
    for name in options.files:
        check_file(name, inputs)
        if os.path.realpath(name) in seen:
            raise InputError("Two outputs would go to this file.", "Name them apart.", name)
        seen.add(os.path.realpath(name))


def check_ending(name: str, problem: str, *endings: str) -> None:
    if not name.lower().endswith(endings):
        raise InputError(problem, f"End the name in {' or '.join(endings)}.", name)


def check_file(name: str, inputs: Sequence[object]) -> None:
    try:
        _check_destination(name, paths_in(inputs))
    except OSError as error:
        raise _unwritable(name, error) from error


def _check_folder(name: str) -> None:
    path = Path(name)
    if path.exists() and not path.is_dir():
        raise InputError("--figures takes a folder, and this is a file.", "Name another.", name)
    try:
        _check_destination(str(path / "figure.svg" if path.is_dir() else path), [])
    except OSError as error:
        raise _unwritable(name, error) from error


def _check_destination(name: str, sources: Sequence[str]) -> None:
    path = Path(name)
    if path.exists():
        if not path.is_file():
            raise InputError("This is not a plain file.", "Choose another name.", name)
        if any(_is_same(path, source) for source in sources):
            raise replaced_input_error(name)
    if not path.resolve().parent.is_dir():
        raise InputError("The folder for this file does not exist.", "Create it first.", name)
    trial = _beside(path)
    trial.touch()
    trial.unlink()


def _is_same(path: Path, source: str) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(0) if source == "-" else Path(source).stat())
    except (OSError, ValueError):
        return False


def _beside(path: Path) -> Path:
    path = path.resolve()
    return path.with_name(f".{path.name[:100]}.{os.getpid()}.tmp")


def _unwritable(name: str, error: OSError) -> InputError:
    return InputError(
        f"The file cannot be written: {error.strerror}.", "Choose another place for it.", name
    )


def write_files(report: Report, result: Part, model: bytes | None, options: OutputOptions) -> None:
    """Write the reports, the predictions and the model. None is replaced until all are whole."""
    forms = {name: _FORMATS[Path(name).suffix.lower()] for name in options.outputs}
    if options.summary:
        forms[options.summary] = "summary"
    files: dict[str, Content] = {
        name: WRITERS[form](report).encode(errors="replace") for name, form in forms.items()
    }
    if options.changes and result.write_changes is not None:
        files[options.changes] = result.write_changes
    if options.predictions and (export := result.export) is not None:
        from resample_cli.output.formats.predictions_file import write_predictions

        compressed = options.predictions.lower().endswith(".gz")
        files[options.predictions] = partial(write_predictions, export, compressed=compressed)
    if options.save_model and model is not None:
        files[options.save_model] = model
    if options.figures is not None:
        Path(options.figures).mkdir(exist_ok=True)
        for name, text in report.to_figures().items():
            files[str(Path(options.figures, name))] = text.encode()
    replace_together(files)


def write_failure(
    error: BaseException, command: str, outputs: Sequence[str], note: Callable[[str], None]
) -> None:
    """Put the error in each JUnit file, so that CI does not show an earlier run's pass.

    The other outputs are worth more than an error, so they stay, and are named as old.
    """
    for name in outputs:
        # The first error is the one to report.
        with suppress(InputError, OSError, ValueError):
            form = _FORMATS.get(Path(name).suffix.lower())
            if form == "junit" and _holds_nothing_else(name):
                from resample_cli.output.formats.junit import error_as_junit

                text = str(error) if isinstance(error, ResampleError) else cause(error)
                replace_together({name: error_as_junit(command, text)})
            elif form and Path(name).exists() and not isinstance(error, KeyboardInterrupt):
                note(f"{name} is from an earlier run.")


def _holds_nothing_else(name: str) -> bool:
    """Whether the file is absent, or a JUnit report. The error may be that it is an input."""
    if not Path(name).is_file():
        return not Path(name).exists()
    with Path(name).open("rb") as file:
        start = file.read(1_000)
    return b"<testsuite" in start or not start


def replace_together(files: Mapping[str, Content]) -> None:
    try:
        for name, content in files.items():
            with _beside(Path(name)).open("wb") as file:
                if isinstance(content, bytes):
                    file.write(content)
                else:
                    content(file)
                file.flush()
                os.fsync(file.fileno())
        for name in files:
            path = Path(name).resolve()
            if path.exists():
                shutil.copymode(path, _beside(path))
            _beside(path).replace(path)
    except OSError as error:
        raise _unwritable(name, error) from error
    finally:
        for name in files:
            _beside(Path(name)).unlink(missing_ok=True)
