"""Keys of a spec that change what a model learns, but that both sides take from today's spec."""

from collections.abc import Iterator, Mapping

from resample_cli.engine.model import Model
from resample_cli.options.parsing import Options
from resample_cli.records import Finding
from resample_cli.report import Code
from resample_cli.spec.keys import SpecKeys
from resample_cli.text.phrases import quoted

# These decide only what a search chooses.
_OF_SEARCHES = ("select", "inner_folds", "validation_size")
# And these, how many rows the model of --save-model learns from.
_OF_SAVING = ("test_size", "final_test")


def training_keys(keys: SpecKeys) -> dict[str, object]:
    roles = {
        "target": keys.target,
        "weight": keys.weight,
        "time": keys.time,
        "positive": keys.positive,
    }
    plan = {key: keys.plan.get(key) for key in ("window", *_OF_SEARCHES, *_OF_SAVING)}
    return roles | plan | {"metrics": repr(keys.metrics[:1])}


def _has_effect(key: str, old: Model, options: Options) -> bool:
    if key == "target":
        # That has a doubt of its own, which no bound lifts.
        return False
    if key == "positive":
        return any(one.threshold is not None for one in old.candidates)
    if key == "metrics":
        # Without the flag, each side is tuned by its own spec's first metric.
        return old.searched and bool(options.metrics.metrics)
    if key in _OF_SAVING:
        return old.can_refit and options.output.save_model is not None
    return old.searched if key in _OF_SEARCHES else old.can_refit


def changed_key_doubts(
    old: Model, then: Mapping[str, object], now: Mapping[str, object], options: Options
) -> Iterator[Finding]:
    for key, value in now.items():
        if value != then[key] and _has_effect(key, old, options):
            yield Finding(
                Code.SHARED_CODE,
                f"The spec's `{key}` has changed, but {quoted(old.name)} and `new` are run with "
                "the same. So this comparison cannot show that change.",
                remedy="Add a fixed bound, or run each spec by itself.",
                column=key,
                models=[old.name],
            )
