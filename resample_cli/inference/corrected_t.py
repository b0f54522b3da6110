"""The variance behind every corrected t interval and test."""


def corrected_variance(split_variance: float, splits: int, overlap: float) -> float:
    """The variance of a mean over splits: s²(1/J + n_test/n_train).

    Splits share their training rows, so their scores agree more than independent ones would.
    `overlap` is the second term, and 0 gives the naive variance. From Nadeau and Bengio (2003).
    """
    return split_variance * (1 / max(splits, 1) + overlap)
