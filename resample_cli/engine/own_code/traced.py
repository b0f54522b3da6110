"""What a model is built from, and the modules that this comes from."""

import sys
from typing import Any

from resample_cli.engine.own_code.modules import MACHINERY, import_closure
from resample_cli.engine.tuning.tuner import Tuner
from resample_cli.pickling import Traced, trace
from resample_cli.records import Model


def traced_model(model: Model, tuner: Tuner | None) -> Traced:
    """Digest every class, function and value that the model is built from, or tuned by."""
    parts = [
        part for candidate in model.candidates for part in (*candidate.steps, candidate.estimator)
    ]
    content: list[Any] = [
        (part.factory, dict(sorted(part.params.items())), part.prototype) for part in parts
    ]
    named = {module for part in parts for module in part.modules}
    if model.searched and tuner is not None and tuner.metric.function:
        module, _, function = tuner.metric.function.rpartition(":")
        content.append(getattr(sys.modules[module], function))
        named.add(module)
    found = trace(content)
    modules = {name for name in found.modules | named if name.partition(".")[0] not in MACHINERY}
    return found._replace(modules=frozenset(modules))


def own_modules_of(model: Model) -> set[str]:
    """The user's own modules that a model uses, directly or not."""
    return set(import_closure(traced_model(model, None).modules).own)
