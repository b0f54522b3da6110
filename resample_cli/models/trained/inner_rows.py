"""The rows that the user's wrapper hands on to a model, after it has picked or made columns."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from resample_cli.errors import USER_FAILURES
from resample_cli.models.trained.columns import feature_count

_METHODS = ("predict", "predict_proba", "decision_function")


def rows_given_to(model: Any, ask_wrapper: Callable[[], object], tested: Any) -> Any:
    """What `model` is asked about while the wrapper predicts `tested`. None if that is unknown."""
    asked: list[Any] = []

    def noting(method: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        asked.extend(arguments[:1])
        return method(*arguments, **keywords)

    attributes = getattr(model, "__dict__", {})
    names = [name for name in _METHODS if hasattr(model, name) and name not in attributes]
    attributes.update({name: partial(noting, getattr(model, name)) for name in names})
    try:
        # A wrapper that fails is reported when it predicts.
        with suppress(*USER_FAILURES), warnings.catch_warnings(action="ignore"):
            ask_wrapper()
    finally:
        for name in names:
            del attributes[name]
    if asked:
        return asked[0] if getattr(asked[0], "shape", ())[:1] == tested.shape[:1] else None
    # The wrapper may be the model's own bound method.
    return tested if feature_count(model) in (None, tested.shape[1]) else None
