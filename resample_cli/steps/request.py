"""The first step of a command that fits models: the specs and the flags, merged."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from resample_cli.errors import InputError, replaced_input_error
from resample_cli.gates.syntax import flagged_rules
from resample_cli.metrics.requests import MetricRequest, request_from_flag
from resample_cli.models.spec import is_file
from resample_cli.models.specs import Specs, read_specs
from resample_cli.options.arguments import Inputs, Source
from resample_cli.options.flags import PLAN_OPTIONS
from resample_cli.options.groups import OutputOptions
from resample_cli.options.names import Name
from resample_cli.options.parsing import Options
from resample_cli.records import Rule
from resample_cli.spec.keys import Keys
from resample_cli.text.phrases import quoted


@dataclass(frozen=True)
class Request:
    """What the user asked for, before the data are read."""

    data: Source
    specs: Specs
    # With the specs' `plan` wherever no flag was given.
    options: Options
    roles: Mapping[str, Name]
    metrics: Sequence[MetricRequest]
    rules: Sequence[Rule]
    # The options that the command takes.
    offered: Collection[str]
    # Whether the command can score a trained model as it is.
    takes_trained: bool = False


def read_request(
    inputs: Inputs, options: Options, takes_trained: bool = False, takes_saved: bool = False
) -> Request:
    """Read the specs, and merge them with the flags.

    A flag overrides the spec, except that --require, --drop and --ignore add to it. `takes_saved`
    says whether the command can use a file of saved predictions in the place of a spec.
    """
    specs = read_specs(inputs.specs, options.models)
    if specs.saved and not takes_saved:
        raise InputError(
            f"`{inputs.command}` takes a spec, not saved predictions.",
            "Give saved predictions to `resample compare` or `resample score`.",
            specs.saved[0].where,
        )
    if specs.trained and not takes_trained:
        raise InputError(
            f"`{inputs.command}` fits a model again and again, but "
            f"{quoted(specs.trained[0].name)} is trained already, perhaps on these very rows.",
            "Give it to `resample holdout`, `compare` or `explain`, with rows that it has never "
            "seen. Or give the unfitted model and its training table here.",
            specs.trained[0].where,
        )
    _check_outputs(specs, options.output)
    roles = specs.roles(options.roles)
    plan = specs.plan(flagged=options.given(*PLAN_OPTIONS))
    flagged = [request_from_flag(text, specs.metrics) for text in options.metrics.metrics]
    rules = [*specs.rules, *flagged_rules(options.gates)]
    ignored = [*options.warnings.ignore, *(one for spec in specs.specs for one in spec.keys.ignore)]
    return Request(
        inputs.data,
        specs,
        options.with_defaults({**plan, "ignore": ignored}),
        roles,
        flagged or specs.metrics,
        rules,
        inputs.offered,
        takes_trained=takes_trained,
    )


def _check_outputs(specs: Specs, options: OutputOptions) -> None:
    """Refuse an output that a model's parameter names. Compiled code may read that file unseen."""
    parts = [
        part for spec in specs.specs for part in (*spec.keys.models.values(), *spec.keys.metrics)
    ]
    check_not_replaced(_texts_in(parts), options)


def check_not_replaced(inputs: Iterable[str], options: OutputOptions) -> None:
    outputs = {os.path.realpath(name): name for name in options.files if is_file(name)}
    for text in inputs if outputs else ():
        if is_file(text) and (output := outputs.get(os.path.realpath(text))):
            raise replaced_input_error(output)


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str | os.PathLike):
        yield str(value)
    elif isinstance(value, Keys):
        yield from _texts_in(dict(value))
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
