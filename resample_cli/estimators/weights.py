"""Hands the rows' weights to an estimator's `fit`, and knows where they would be lost."""

import inspect
from typing import Any

from sklearn import get_config
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object

from resample_cli.estimators.introspection import parts_of


def weight_argument(estimator: Any) -> str:
    """What `fit` calls the weights. A pipeline passes them to its last step alone."""
    if get_config()["enable_metadata_routing"]:
        return _routed_name(estimator)
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{weight_argument(last)}"
    if isinstance(estimator, TransformedTargetRegressor):
        return weight_argument(estimator.regressor)
    return "sample_weight"


def _routed_name(estimator: Any) -> str:
    """With metadata routing, each part must say whether it wants the weights, and by which name.

    What the user has said stays. Otherwise those that predict get them, and no step does.
    """
    name = "sample_weight"
    for part in parts_of(estimator):
        routing = get_routing_for_object(part)
        for method in ("fit", "score"):
            requests = getattr(getattr(routing, method, None), "requests", {})
            wanted = requests.get("sample_weight", False)
            if wanted is None:
                getattr(part, f"set_{method}_request")(sample_weight=hasattr(part, "predict"))
            elif isinstance(wanted, str) and wanted.isidentifier() and part is not estimator:
                name = wanted
    return name


def why_unweighted(estimator: Any) -> str | None:
    """Why an estimator cannot be fitted with weights. None if it can."""
    name = type(estimator).__name__
    if hasattr(estimator, "fit_resample") and not isinstance(estimator, Pipeline):
        return f"{name} changes the rows, and their weights cannot follow"
    if isinstance(estimator, Pipeline):
        samplers = [step for _, step in estimator.steps if hasattr(step, "fit_resample")]
        return why_unweighted(samplers[0] if samplers else estimator[-1])
    if isinstance(estimator, TransformedTargetRegressor) and estimator.regressor is not None:
        return why_unweighted(estimator.regressor)
    if name in ("BaggingClassifier", "BaggingRegressor"):
        # It draws each member's rows by their weights.
        return None
    parameters = inspect.signature(estimator.fit).parameters.values()
    inner = [part for part in parts_of(estimator)[1:] if hasattr(part, "predict")]
    is_library = type(estimator).__module__.startswith("sklearn.")
    passes_on = is_library and any(one.kind is one.VAR_KEYWORD for one in parameters)
    if not (passes_on and inner) and "sample_weight" not in (one.name for one in parameters):
        return f"{name} takes no sample_weight"
    is_routed = get_config()["enable_metadata_routing"]
    if not is_routed and any(isinstance(part, Pipeline) for part in inner):
        return (
            f"{name} cannot both use them and pass them to the pipeline within it. Make it the "
            "pipeline's last step, or turn on scikit-learn's metadata routing"
        )
    return next(filter(None, map(why_unweighted, inner)), None)
