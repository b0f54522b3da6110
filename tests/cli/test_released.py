"""What each release offered is still there: flags, keywords, keys, names and exit codes."""

import inspect
import json

import pytest
import typer
from harness import ROOT, run, spec, values, write

import resample_cli
from resample_cli.cli.app import application
from resample_cli.commands.around.keywords import parse_keywords
from resample_cli.commands.table import COMMANDS
from resample_cli.metrics import METRICS, canonical
from resample_cli.options.flags import FLAGS, choices_in, field_of, flag_name
from resample_cli.report import CODES
from scripts import generate
from scripts.surface import key_paths

SURFACES = sorted((ROOT / "tests/stored").glob("surface-*.json"))
RELEASES = pytest.mark.parametrize("released", [json.loads(path.read_text()) for path in SURFACES])

# The changelog names each of these.
RETIRED_CODES = {"one-period", "drop-replaced", "repeated-option", "yaml-tag", "dates-as-days"}


def missing(words, present):
    return set(words.split()) - set(present)


@RELEASES
def test_commands_keep_their_flags_and_functions_their_arguments(released):
    commands, stub = typer.main.get_command(application()).commands, generate.stub()
    assert set(released["public"]) <= set(resample_cli.__all__)
    for name, old in released["commands"].items():
        flags = [flag for parameter in commands[name].params for flag in parameter.opts]
        assert missing(old["flags"], flags) == set()
        arguments = list(inspect.signature(getattr(resample_cli, name)).parameters)
        assert arguments[: len(old["arguments"].split())] == old["arguments"].split()
        typed = stub.split(f"\ndef {name}(")[1].split("->")[0]
        assert [word for word in old["keywords"].split() if f" {word}: " not in typed] == []


@RELEASES
def test_functions_take_their_keywords(released):
    for name, old in released["commands"].items():
        unset = dict.fromkeys(old["keywords"].split())
        assert parse_keywords(COMMANDS[name], unset) == parse_keywords(COMMANDS[name], {})


@RELEASES
def test_options_keep_their_choices_and_defaults(released):
    fields = {flag_name(option): field_of(option) for option in FLAGS}
    for flag, choices in released["choices"].items():
        assert missing(choices, choices_in(fields[flag].annotation)) == set()
    assert {flag: fields[flag].default for flag in released["defaults"]} == released["defaults"]


@RELEASES
def test_names_of_metrics_warnings_and_methods_stay(released):
    assert missing(released["warnings"], CODES) <= RETIRED_CODES
    assert [name for name in released["metrics"].split() if canonical(name) not in METRICS] == []
    assert missing(released["report_members"], dir(resample_cli.Report)) == set()


@RELEASES
@pytest.mark.parametrize("name", ["result", "spec"])
def test_the_keys_of_the_result_and_the_spec_stay(name, released):
    schema = generate.schemas()[name]
    assert set(released[f"{name}_keys"]) - set(key_paths(schema, schema)) == set()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ("--model line --require 'mae < 9'", 0),
        ("--model line --require 'mae < 0.1'", 1),
        ("--model line --interval t --strict", 1),
        ("--model line --folds 1", 2),
        ("--model line --require 'mae < 0.8'", 3),
        ("--model failing", 4),
        ("--model interrupted", 130),
    ],
)
def test_exit_codes_keep_their_meaning(flags, code):
    values()
    write(
        "keys.py",
        """
        from sklearn.linear_model import Ridge

        class Interrupted(Ridge):
            def fit(self, X, y):
                raise KeyboardInterrupt
        """,
    )
    failing = {"estimator": "KNeighborsRegressor", "params": {"n_neighbors": 999}}
    spec(models={"line": "Ridge", "failing": failing, "interrupted": "keys.Interrupted"})
    assert run(f"cv data.csv spec.yaml {flags}").code == code
