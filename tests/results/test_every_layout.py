"""Each fault of a model's results is crossed with each way of giving those results."""

import numpy as np
import pandas as pd
import pytest
from harness import refused, report

ROWS = np.arange(600)
IS_ODD, IS_FAILED = ROWS % 2 == 1, ROWS % 5 == 0
TRUTH = 1 * (np.random.default_rng(5).random(600) < 0.4)


def marks(seed):
    is_right = np.random.default_rng(seed).random(600) < 0.75
    return pd.DataFrame({"id": ROWS, "v": 1 * is_right})


def predictions(seed):
    logits = 1.2 * (2 * TRUTH - 1 + np.random.default_rng(seed).normal(size=600))
    return pd.DataFrame({"id": ROWS, "y": TRUTH, "v": 1 / (1 + np.exp(-logits))})


# The results, the code of the doubt, the column that shows the fault, and the damaged scores.
FAULTS = {
    "a judge that fails open": (
        marks, "possible-missing", {"error": np.where(IS_FAILED, "timeout", "")}, (IS_FAILED, 1)),
    "one response": (marks, "no-better-than-constant", {"response": "No."}, (IS_FAILED, 1)),
    "retries": (marks, "unequal-tries", {"attempt": 2 - IS_ODD}, (IS_ODD, 1)),
    "training items": (
        marks, "duplicate-rows", {"split": np.where(IS_ODD, "train", "test")}, (IS_ODD, 1)),
    "failures filled with the truth": (
        predictions, "leakage", {"error": np.where(IS_FAILED, "timeout", "")}, (IS_FAILED, TRUTH)),
    "its own labels": (
        predictions, "leakage", {"label_source": np.where(IS_ODD, "model", "human")},
        (IS_ODD, 0.2 + 0.6 * TRUTH)),
}  # fmt: skip
LAYOUTS = [
    "new=new.csv",
    "old.csv new.csv --id id",
    "new.csv old.csv --id id",
    "long.csv --model-column model --id id",
    "old.csv new.csv --unpaired",
    "long.csv --model-column model --unpaired",
]


def gate(layout, old, new, code):
    old.to_csv("old.csv", index=False)
    new.to_csv("new.csv", index=False)
    pd.concat([old.assign(model="old"), new.assign(model="new")]).to_csv("long.csv", index=False)
    flags, name = ("--target y --proba v", "roc_auc") if "y" in new else ("--value v", "mean")
    model = "" if layout == LAYOUTS[0] else "new."
    return report(f"score {layout} {flags} --require '{model}{name} >= 0.6'", code)["gates"][0]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("made", "code", "sign", "damage"), FAULTS.values(), ids=FAULTS)
def test_a_fault_blocks_in_every_layout(layout, made, code, sign, damage):
    old, new = made(0), made(1).assign(**sign)
    new["v"] = np.where(*damage, new.v)
    # These columns describe the items, so both models have them.
    old = old.assign(**{name: sign[name] for name in sign.keys() & {"split", "label_source"}})
    assert code in gate(layout, old, new, code=1)["blocked_by"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("made", [marks, predictions])
def test_sound_results_pass_in_every_layout(layout, made):
    assert gate(layout, made(0), made(1), code=0)["outcome"] == "pass"


@pytest.mark.parametrize("fault", ["a judge that fails open", "one response", "retries"])
@pytest.mark.parametrize("form", ["{}_new", "new.{}"])
def test_a_fault_blocks_with_a_column_for_each_model(fault, form):
    _, code, sign, damage = FAULTS[fault]
    wide = pd.DataFrame({"old": marks(0).v, "new": np.where(*damage, marks(1).v)})
    wide.assign(**{form.format(name): cells for name, cells in sign.items()}).to_csv("wide.csv")
    line = "score wide.csv --value old --value new --require"
    assert code in report(f"{line} 'new.mean >= 0.6'", code=1)["gates"][0]["blocked_by"]
    assert report(f"{line} 'old.mean >= 0.6' --ignore unpaired-model")


def test_two_judges_with_a_column_for_each_model():
    wide = pd.DataFrame({"old": marks(0).v, "new": marks(1).v, "judge_old": "a", "judge_new": "b"})
    wide.to_csv("wide.csv", index=False)
    refused("score wide.csv --value old --value new", "[unlike-scales]")
