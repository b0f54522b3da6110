"""Loads a trained model's file, by its format's own library."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import joblib

from resample_cli.errors import USER_FAILURES, InputError, ResampleError
from resample_cli.extras import extra
from resample_cli.models.trained import boosters
from resample_cli.models.trained.mlflow_folder import load_mlflow
from resample_cli.models.trained.skops_types import is_ordinary
from resample_cli.spec.code import importing_from_here
from resample_cli.tables.files import require_file
from resample_cli.text.phrases import cause, listing, quoted

_PICKLES = (".joblib", ".pkl", ".pickle", ".sav")
_COMPRESSED = (".gz", ".bz2", ".xz", ".z")
_BOOSTERS = {
    ".txt": boosters.load_lightgbm,
    ".json": boosters.load_xgboost,
    ".ubj": boosters.load_xgboost,
    ".cbm": boosters.load_catboost,
}
EXTENSIONS = (*_PICKLES, ".skops", ".onnx", *_BOOSTERS)
# Models too, but of formats that need a function of the user's.
_OTHER_EXTENSIONS = (".bst", ".model", ".pt", ".pth", ".h5", ".keras", ".safetensors")
# A spec may have these extensions too, so such a model is known by how it starts.
_STARTS = {".json": rb'\s*{\s*"learner"', ".txt": rb"tree\r?\nversion"}


def _extension(path: str) -> str:
    """That of a pickle, also under the extension of its compression."""
    suffixes = [suffix.lower() for suffix in Path(path).suffixes] or [""]
    is_packed = len(suffixes) > 1 and suffixes[-1] in _COMPRESSED and suffixes[-2] in _PICKLES
    return suffixes[-2 if is_packed else -1]


def is_model_path(path: str) -> bool:
    """Whether a SPEC argument names a trained model. A folder can be nothing else."""
    extension = _extension(path)
    if not os.path.isfile(path):  # noqa: PTH113
        # A missing .json file is reported as a missing spec.
        return extension in {*EXTENSIONS} - {".json"} or os.path.isdir(path)  # noqa: PTH112
    if extension not in _STARTS:
        return extension in (*EXTENSIONS, *_OTHER_EXTENSIONS)
    with Path(path).open("rb") as file:
        return re.match(_STARTS[extension], file.read(100)) is not None


def digest_of(path: str, beside: Sequence[Path] = ()) -> str:
    """A file's SHA-256. For a folder, or with files `beside` it, that of the names and digests."""
    place = Path(path)
    if beside:
        digests = (digest_of(str(file)) for file in (place, *beside))
        return hashlib.sha256(" ".join(digests).encode()).hexdigest()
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
    extension = _extension(path)
    if Path(path).is_dir():
        return load_mlflow(path)
    if extension == ".skops":
        return _load_skops(path, trusted)
    if extension == ".onnx":
        from resample_cli.models.trained.onnx_model import OnnxModel

        return OnnxModel(path)
    if extension in _BOOSTERS:
        return _BOOSTERS[extension](path)
    if extension in _PICKLES:
        return joblib.load(path)
    raise InputError(
        f"A trained model's name ends in {listing(EXTENSIONS, 12)}, or is an MLflow folder.",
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
