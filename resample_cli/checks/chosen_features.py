"""Features that were chosen from many by their correlation with the tested rows' own targets."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from resample_cli.data.builder import DatasetBuilder
from resample_cli.engine.model import Model
from resample_cli.engine.own_code.mentions import scripts_text
from resample_cli.records import Dataset, Finding
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# It takes so many features, and so many columns for each of them, in at most so many cells.
FEWEST_FEATURES, COLUMNS_EACH, MOST_CELLS = 5, 4, 20_000_000
# This share of the features is among as many best columns.
AMONG_THE_BEST = 0.9


def chosen_feature_doubts(
    builder: DatasetBuilder, dataset: Dataset, models: Sequence[Model]
) -> Iterator[Finding]:
    """Of p columns of noise, the best reach |r|·√n ≈ √(2 ln p), but other ones in other rows.

    So features that are no stronger than that would not lead here if they were chosen elsewhere.
    """
    target = dataset.target
    if not target.exists or len(target.class_names) > 2 or dataset.test_file_rows:
        return
    names = [name for name in builder.without_role() if builder.table.holds_numbers(name)]
    if len(names) < COLUMNS_EACH * FEWEST_FEATURES:
        return
    choices = ((one.name, _chosen_by(one, set(names))) for one in models if one.can_refit)
    fitted = [one for one in choices if FEWEST_FEATURES <= len(one[1]) <= len(names) / COLUMNS_EACH]
    if not fitted or len(names) * len(dataset) > MOST_CELLS:
        return
    frame = builder.table.frame[names].take(builder.rows).astype(float)
    columns = np.nan_to_num((frame - frame.mean()).to_numpy(), posinf=0, neginf=0)
    truth = target.values - target.values.mean()
    with np.errstate(invalid="ignore", divide="ignore"):
        strengths = np.nan_to_num(np.abs(truth @ columns) / np.linalg.norm(columns, axis=0))
        strengths /= truth.std()
    order = np.argsort(-strengths)
    for name, chosen in fitted:
        best = order[: len(chosen)]
        are_noise = np.median(strengths[best]) < math.sqrt(2 * math.log(len(names)))
        if are_noise and np.mean([names[one] in chosen for one in best]) >= AMONG_THE_BEST:
            yield Finding(
                Code.LEAKAGE,
                f"The features of {quoted(name)} are the {len(chosen):,} of {len(names):,} columns "
                "that go best with the target in these very rows, and are no stronger than chance.",
                remedy="Choose them in each split, with a step such as SelectKBest.",
                models=[name],
            )


def _chosen_by(model: Model, names: set[str]) -> set[str]:
    """A model that is given all columns may pick those that its code, or a file of it, lists."""
    if not model.columns >= names:
        return names & model.columns
    text = scripts_text(map(str, model.own_code()))
    return names.intersection(re.findall(r"""["']([^"'\n]+)["'](?=\s*[],)])""", text))
