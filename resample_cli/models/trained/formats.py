"""Loads a trained model's file, by its format's own library."""

import hashlib
import importlib
import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import joblib

from resample_cli.errors import USER_FAILURES, InputError, ResampleError
from resample_cli.extras import extra
from resample_cli.models.trained.skops_types import is_ordinary
from resample_cli.spec.code import importing_from_here
from resample_cli.tables.files import require_file
from resample_cli.text.phrases import cause, listing, quoted

EXTENSIONS = (".joblib", ".pkl", ".pickle", ".skops", ".onnx")
# Models too, but of formats that need a function of the user's.
_OTHER_EXTENSIONS = (
    ".cbm",
    ".ubj",
    ".bst",
    ".model",
    ".pt",
    ".pth",
    ".h5",
    ".keras",
    ".safetensors",
)
# These give the model as its own library has it. MLflow's general form has no probabilities.
_MLFLOW_FLAVORS = ("sklearn", "xgboost", "lightgbm", "catboost")


def is_model_path(path: str) -> bool:
    """Whether a SPEC argument names a trained model. A folder can be nothing else."""
    extension = Path(path).suffix.lower()
    if os.path.isfile(path):  # noqa: PTH113
        with Path(path).open("rb") if extension in (".json", ".txt") else io.BytesIO() as file:
            is_booster = file.read(12).startswith((b'{"learner"', b"tree\nversion"))
        return is_booster or extension in (*EXTENSIONS, *_OTHER_EXTENSIONS)
    return extension in EXTENSIONS or os.path.isdir(path)  # noqa: PTH112


def digest_of(path: str) -> str:
    """A file's SHA-256 or, for a folder, that of its files' names and digests."""
    place = Path(path)
    if not place.is_dir():
        with place.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    files = (f for f in sorted(place.rglob("*")) if f.is_file() and "__pycache__" not in f.parts)
    lines = (f"{digest_of(str(file))}  {file.relative_to(place).as_posix()}\n" for file in files)
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def load_model(path: str, trusted: Sequence[str]) -> Any:
    if not Path(path).is_dir():
        require_file(path)
    try:
        with importing_from_here():
            return _load(path, trusted)
    except ResampleError:
        raise
    except USER_FAILURES as error:
        raise InputError(
            f"The model cannot be loaded: {cause(error)}", _remedy(path, error), path
        ) from error


def _load(path: str, trusted: Sequence[str]) -> Any:
    extension = Path(path).suffix.lower()
    if Path(path).is_dir():
        return _load_mlflow(path)
    if extension == ".skops":
        return _load_skops(path, trusted)
    if extension == ".onnx":
        from resample_cli.models.trained.onnx_model import OnnxModel

        return OnnxModel(extra("onnxruntime", "onnx", path), path)
    if extension in EXTENSIONS:
        return joblib.load(path)
    raise InputError(
        f"A trained model's name ends in {listing(EXTENSIONS)}, or is an MLflow folder.",
        "For another format, name a function that loads it: "
        'trained: {function: "serve:load", params: {path: FILE}}.',
        path,
    )


def _load_skops(path: str, trusted: Sequence[str]) -> Any:
    skops = extra("skops.io", "skops", path)
    found = skops.get_untrusted_types(file=path)
    unknown = [name for name in found if name not in trusted and not is_ordinary(name)]
    if unknown:
        raise InputError(
            f"The file holds {listing(map(quoted, unknown))}, and loading a type runs its code.",
            f"If you trust that code, add --trust {quoted(unknown[0], 200)} for each, or list them "
            "under the model's `trusted`.",
            path,
        )
    return skops.load(path, trusted=found)


def _load_mlflow(path: str) -> Any:
    if not (Path(path) / "MLmodel").is_file():
        raise InputError(
            "This is a folder, but not an MLflow model's: it has no file MLmodel.",
            "Name a spec, a model's file, or the folder that holds MLmodel.",
            path,
        )
    # Loading a local file is no reason to contact anyone.
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    folder = str(Path(path).resolve())
    flavors = extra("mlflow.models", "mlflow", path).Model.load(folder).flavors
    flavor = next((name for name in _MLFLOW_FLAVORS if name in flavors), "pyfunc")
    return importlib.import_module(f"mlflow.{flavor}").load_model(folder)


def _remedy(path: str, error: BaseException) -> str:
    if (
        Path(path).is_file()
        and Path(path).stat().st_size < 1_000
        and b"git-lfs" in Path(path).read_bytes()
    ):
        return "It is only a Git LFS pointer. Fetch the model with `git lfs pull`."
    if "__main__" in str(error):
        return (
            "It holds code that the training script defined itself. Move that into a module which "
            "the script imports, and save the model again."
        )
    if isinstance(error, ImportError | AttributeError):
        return (
            "Run from the folder that holds the model's own modules, with the libraries that it "
            "was saved with, in the same versions."
        )
    return "The file is damaged or cut short, or is not what its name says. Save it again."
