"""The kinds of model: one row each."""

from collections.abc import Callable, Sequence

from resample_cli.models.column import ColumnSpec
from resample_cli.models.command.template import is_command
from resample_cli.models.command.written import command_spec
from resample_cli.models.estimator.written import EstimatorSpec
from resample_cli.models.saved_predictions import saved_models
from resample_cli.models.trained.formats import is_model_path
from resample_cli.models.trained.written import TrainedSpec
from resample_cli.models.written import InSpec, Written
from resample_cli.saving.predictions import is_predictions_path

# By the key that a model has in a spec.
BY_KEY: dict[str, Callable[..., InSpec]] = {
    "trained": TrainedSpec,
    "column": ColumnSpec,
    "command": command_spec,
    "estimator": EstimatorSpec,
}

# For an argument that is no spec, but stands for one model with this key and the argument's value:
# how to know it, and the model's name, unless that is its file's.
KEY_OF_ARGUMENT: dict[str, tuple[Callable[[str], bool], str | None]] = {
    "command": (is_command, "command"),
    "trained": (is_model_path, None),
}

# For a file that holds its models whole: how to know its path, and how to read it.
WHOLE_FILES: list[tuple[Callable[[str], bool], Callable[[str], Sequence[Written]]]] = [
    (is_predictions_path, saved_models),
]
