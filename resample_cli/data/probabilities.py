"""When a column of scores is one of probabilities."""

import numpy as np

from resample_cli.records import Floats

# Rounding, or a sum of float32, can leave a probability this far outside 0 to 1.
SLACK = 0.001


def as_probabilities(scores: Floats) -> Floats | None:
    """The scores, clipped to lie from 0 to 1. None if any lies clearly outside."""
    return None if (np.abs(scores - 0.5) > 0.5 + SLACK).any() else np.clip(scores, 0, 1)
