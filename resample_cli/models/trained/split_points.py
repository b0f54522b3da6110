"""Where a model's trees cut a column shows the unit in which it learned that column."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from resample_cli.errors import USER_FAILURES
from resample_cli.estimators.boosters import booster_library
from resample_cli.estimators.trees import members_of
from resample_cli.models.trained.expected import Sources
from resample_cli.models.trained.wrappers import reached
from resample_cli.records import Finding, Floats
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# It takes so many different cuts, and as many tested values, to tell. So many trees are read.
FEWEST_CUTS, TREES = 20, 100
# In another unit, the tested median is so many times the highest cut. Or the median cut is so many
# times the highest tested value.
OTHER_UNIT = 4


def other_unit_stops(
    name: str, model: Any, sources: Sources, tested: Mapping[str, pd.Series]
) -> Iterator[Finding]:
    """`tested` has the columns of numbers, by their names in `sources`."""
    for part, own in reached(model, sources):
        for position, cuts in _cuts_of(part).items():
            column = own[position] if position < len(own) else None
            if column is None or column not in tested or len(cuts) < FEWEST_CUTS:
                continue
            values, (low, middle, high) = tested[column], np.quantile(cuts, [0, 0.5, 1])
            is_larger = values.median() > OTHER_UNIT * high > 0
            is_smaller = 0 < values.max() < middle / OTHER_UNIT
            if (is_larger or is_smaller) and values.nunique() >= FEWEST_CUTS:
                yield Finding(
                    Code.UNLIKE_SCALES,
                    f"{quoted(column)} is about {values.median():.3g} in the test rows, but the "
                    f"trees of {quoted(name)} cut it from {low:.3g} to {high:.3g}. Write it in the "
                    "unit that the model learned.",
                    column=column,
                    models=[name],
                )


def _cuts_of(model: Any) -> dict[int, Floats]:
    """The distinct cuts, by the position of their column."""
    try:
        pairs = pd.DataFrame(list(_splits(model)), columns=["position", "cut"]).astype(float)
    except USER_FAILURES:
        # A model of another version, or of the user's, may keep its trees otherwise.
        return {}
    # A split of the missing values from all others has no real cut.
    pairs = pairs[(pairs.position >= 0) & (pairs.cut.abs() < 1e30)]
    return {int(own.position.iloc[0]): own.cut.unique() for _, own in pairs.groupby("position")}


def _splits(model: Any) -> Iterator[tuple[Any, Any]]:
    library = booster_library(model)
    if library == "lightgbm":
        text = getattr(model, "booster_", model).model_to_string(num_iteration=TREES)
        keys = ("split_feature", "threshold", "decision_type")
        lines = [" ".join(re.findall(rf"^{key}=(.*)", text, re.M)).split() for key in keys]
        # The last bit of its type marks a split by categories.
        yield from ((at, cut) for at, cut, kind in zip(*lines, strict=True) if not int(kind) % 2)
    elif library == "xgboost":
        booster = model.get_booster() if hasattr(model, "get_booster") else model
        names = booster.feature_names or [f"f{n}" for n in range(booster.num_features())]
        places = {name: position for position, name in enumerate(names)}
        for name, cut in re.findall(r"\d:\[(.+)<(\S+)\] yes", "".join(booster.get_dump()[:TREES])):
            yield places.get(name, -1), cut
    elif library == "catboost":
        for position, cuts in model.get_borders().items():
            yield from ((position, cut) for cut in cuts)
    elif hasattr(model, "_predictors") and model._preprocessor is None:
        for trees in model._predictors[:TREES]:
            nodes = trees[0].nodes[trees[0].nodes["is_leaf"] == 0]
            yield from zip(nodes["feature_idx"], nodes["num_threshold"], strict=True)
    elif not hasattr(model, "estimators_features_"):
        for tree in (one.tree_ for one in members_of(model)[:TREES] if hasattr(one, "tree_")):
            yield from zip(tree.feature[:1_000], tree.threshold[:1_000], strict=True)
