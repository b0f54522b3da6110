"""The classes and functions that a spec names."""

import importlib
import inspect
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from resample_cli.errors import USER_FAILURES, InputError
from resample_cli.options.names import Name
from resample_cli.process import same_folder
from resample_cli.text.phrases import cause, quoted, suggestion

# The usual ones first, since each costs an import.
_SKLEARN_MODULES = (
    "linear_model", "preprocessing", "svm", "dummy", "tree", "neighbors", "ensemble",
    "decomposition", "feature_selection", "naive_bayes",
)  # fmt: skip
_EXPERIMENTAL = {
    "IterativeImputer": "enable_iterative_imputer",
    "HalvingGridSearchCV": "enable_halving_search_cv",
    "HalvingRandomSearchCV": "enable_halving_search_cv",
}


def module_of(path: str) -> str:
    return path.replace(":", ".").rpartition(".")[0]


@contextmanager
def importing_from_here() -> Iterator[None]:
    """Let the modules of the working directory be imported, as a script there could."""
    folder = str(Path.cwd())
    sys.path.insert(0, folder)
    # Bytecode is matched to its source by size and second, so a quick edit could go unseen.
    kept_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with same_folder():
            yield
    finally:
        sys.dont_write_bytecode = kept_bytecode
        # From here on the folder must not shadow the libraries, but the module may import from it.
        sys.path.remove(folder)
        if folder not in sys.path:
            sys.path.append(folder)


def load(name: Name) -> Any:
    """The object at `package.module.name` or `module:name`, also from the working directory."""
    module_name = module_of(name.text)
    attribute = name.text[len(module_name) + 1 :]
    if not module_name or not all(part.isidentifier() for part in module_name.split(".")):
        raise InputError(
            f"{quoted(name.text)} is not a dotted path.",
            "Write the module and the name, as in numpy.log1p or my_module:my_function.",
            name.where,
        )
    try:
        with importing_from_here():
            if module_name.startswith("sklearn."):
                _enable_experimental(attribute)
            module = importlib.import_module(module_name)
    except USER_FAILURES as error:
        absent = isinstance(error, ModuleNotFoundError) and module_name.startswith(
            error.name or " "
        )
        remedy = "Mend the module."
        if absent and module_name.endswith(".py"):
            remedy = "Name the module without its .py."
        elif absent and Path("src", module_name.partition(".")[0]).exists():
            remedy = "It lies under src, so install the project or set PYTHONPATH=src."
        elif absent:
            remedy = (
                "Install its package beside resample, or run from the folder that holds the module."
            )
        problem = f"{quoted(name.text)} cannot be imported: {cause(error)}"
        raise InputError(problem, remedy, name.where, is_in_code=not absent) from error
    if not hasattr(module, attribute):
        public = [entry for entry in dir(module) if not entry.startswith("_")]
        raise InputError(
            f"The module {module_name} has no {quoted(attribute)}.",
            suggestion(attribute, public),
            name.where,
        )
    return getattr(module, attribute)


def _enable_experimental(class_name: str) -> None:
    """scikit-learn hides a few classes until a module has been imported that asks for them."""
    if class_name in _EXPERIMENTAL:
        importlib.import_module(f"sklearn.experimental.{_EXPERIMENTAL[class_name]}")


def load_function(name: Name) -> Callable[..., Any]:
    function: Callable[..., Any] = load(name)
    if not callable(function):
        raise InputError(f"{quoted(name.text)} is not a function.", "Name one that is.", name.where)
    return function


def load_estimator(name: Name) -> Any:
    """Load an estimator's class or, as `module:name`, an estimator or a function that returns one.

    A function of Python's own library is refused, so that a spec cannot simply run a command.
    """
    found = load(name) if "." in name.text or ":" in name.text else _from_sklearn(name)
    can_fit = hasattr(found, "fit") or hasattr(found, "fit_resample")
    if inspect.isclass(found) or ":" not in name.text:
        is_usable = can_fit and inspect.isclass(found)
    else:
        is_usable = can_fit or is_users_function(found)
    if not is_usable:
        raise InputError(
            f"{quoted(name.text)} is not an estimator.",
            "Name a class with scikit-learn's interface: fit, and predict or transform. A "
            "function that returns an estimator, or an estimator object, is written module:name.",
            name.where,
        )
    return found


def is_users_function(found: Any) -> bool:
    function = inspect.unwrap(found) if callable(found) else None
    if not inspect.isroutine(function):
        return False
    library = (function.__module__ or "builtins").partition(".")[0]
    file = getattr(sys.modules.get(library), "__file__", None)
    is_standard = file is None or Path(file).is_relative_to(sysconfig.get_path("stdlib"))
    return not (library in sys.stdlib_module_names and is_standard)


def _from_sklearn(name: Name) -> Any:
    for module_name in _SKLEARN_MODULES:
        module = importlib.import_module(f"sklearn.{module_name}")
        if inspect.isclass(getattr(module, name.text, None)):
            return getattr(module, name.text)
    from sklearn.utils import all_estimators

    _enable_experimental(name.text)
    known = dict(all_estimators())
    if name.text in known:
        return known[name.text]
    advice = suggestion(name.text, known)
    raise InputError(
        f"scikit-learn has no estimator {quoted(name.text)}.",
        (advice + " " if advice.startswith("Did") else "")
        + "For another library's, give the dotted path, as in lightgbm.LGBMClassifier.",
        name.where,
    )
