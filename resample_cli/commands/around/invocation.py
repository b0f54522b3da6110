"""A run, written as the command or the call that would repeat it."""

import shlex
from typing import Any

from resample_cli.options.arguments import Frame, Inputs, OwnMetric, Splitter
from resample_cli.options.flags import FLAGS
from resample_cli.options.option_group import OUTPUT, RUN
from resample_cli.options.parsing import Options, flag_words

_SHAPE_THE_REPORT = ("train_score", "per_split", "dry_run")


def invocation(inputs: Inputs, options: Options) -> str:
    """Write the run as a command or, where it was given objects, as a call.

    The options that only say where the work is done, or where its result goes, are left out.
    """
    names = [
        option
        for option, flag in FLAGS.items()
        if flag.panel not in (OUTPUT, RUN) or option in _SHAPE_THE_REPORT
    ]
    parts = [inputs.data, *inputs.specs] if inputs.data else []
    others = [*options.tables, *options.metrics.metrics]
    if all(isinstance(part, str) for part in (*parts, *others)):
        words = ["resample", inputs.command, *map(str, parts), *flag_words(options, names)]
        return shlex.join(words)
    arguments = [_argument(part) for part in parts]
    arguments += [f"{name}={_argument(options.value(name))}" for name in options.given(*names)]
    return f"resample_cli.{inputs.command}({', '.join(arguments)})"


def _argument(value: Any) -> str:
    if isinstance(value, Frame):
        return value.name.replace(" ", "_")
    if isinstance(value, tuple):
        return f"({', '.join(map(_argument, value))})"
    if isinstance(value, list):
        return f"[{', '.join(map(_argument, value))}]"
    if isinstance(value, Splitter):
        return (
            " ".join(repr(value.content).split()) if hasattr(value.content, "split") else "splits"
        )
    if isinstance(value, OwnMetric):
        return "metric"
    return repr(value) if isinstance(value, str | int | float) else "spec"
