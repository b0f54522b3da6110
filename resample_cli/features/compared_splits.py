"""The splits on which models are compared."""

from resample_cli.inference.methods import TESTS
from resample_cli.options.groups import SplitOptions
from resample_cli.splits.schemes import FiveByTwo, Folds, Holdout, Scheme


def scheme_of_comparison(splits: SplitOptions, test: str | None) -> Scheme:
    """A holdout or folds. A flag decides first, then what the test needs, then the spec's plan."""
    needs_test_set = test is not None and TESTS[test].bases == ("test-set",)
    holdout = Holdout(single=needs_test_set)
    if splits.given("test_size", "test_data"):
        return holdout
    if test is not None and TESTS[test].needs_five_by_two:
        return FiveByTwo(test)
    if splits.given("folds", "fold_column"):
        return Folds(takes_two_sides=True)
    if needs_test_set:
        return holdout
    plans_holdout = splits.test_size is not None and not (splits.folds or splits.fold_column)
    return holdout if plans_holdout else Folds(takes_two_sides=True)
