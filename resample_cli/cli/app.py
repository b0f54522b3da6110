"""The commands. Each imports its work only when it runs, so that --help is quick."""

import gc
from collections.abc import Callable
from typing import Annotated, Any

import typer

from resample_cli.cli.options import with_options
from resample_cli.cli.session import run
from resample_cli.version import __version__

app = typer.Typer(
    help="How good is your model, really? Scores with confidence intervals, from a CSV and a spec.",
    epilog="Example: resample cv churn.csv RandomForestClassifier --target churned",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _argument(metavar: str, text: str) -> Any:
    return typer.Argument(metavar=metavar, help=text, show_default=False)


_SPEC_HELP = "A YAML spec, or an estimator's name such as LogisticRegression."
Data = Annotated[str, _argument("DATA", "A CSV, Parquet or Excel file, or - for standard input.")]
Spec = Annotated[str, _argument("SPEC", _SPEC_HELP)]


def command(example: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return lambda function: app.command(epilog=f"Example: resample {example}")(
        with_options(function)
    )


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"resample {__version__}")
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    pass


@command("holdout churn.csv LogisticRegression --target churned")
def holdout(data: Data, spec: Spec, **options: Any) -> None:
    """How good is this model on rows it has never seen?"""
    run("holdout", data, [spec], options)


@command("cv churn.csv model.yaml --folds 10 --group customer")
def cv(data: Data, spec: Spec, **options: Any) -> None:
    """How good is this method, and which setting of it?"""
    run("cv", data, [spec], options)


@command("nested churn.csv model.yaml --select one-se")
def nested(data: Data, spec: Spec, **options: Any) -> None:
    """How good is the method, tuning included?"""
    run("nested", data, [spec], options)


@command("bootstrap salaries.csv --statistic 'median(salary)'")
def bootstrap(
    data: Data, spec: Annotated[str | None, _argument("SPEC", _SPEC_HELP)] = None, **options: Any
) -> None:
    """Out-of-bag risk, and the uncertainty of any statistic."""
    run("bootstrap", data, [] if spec is None else [spec], options)


@command("compare churn.csv old=main.csv.gz new=model.yaml --require 'new.f1 >= old.f1 - 0.01'")
def compare(
    data: Data,
    specs: Annotated[
        list[str],
        _argument(
            "SPEC...", "Specs, estimators' names or files from --predictions. NAME=FILE renames."
        ),
    ],
    **options: Any,
) -> None:
    """Is one model really better than another?"""
    run("compare", data, specs, options)


@command("curve churn.csv model.yaml --sizes 100,300,1000")
def curve(data: Data, spec: Spec, **options: Any) -> None:
    """Would more data help?"""
    run("curve", data, [spec], options)


@command("score answers.csv --target truth --pred small --pred large")
def score(
    data: Annotated[str, _argument("PREDICTIONS", "A table of truths and predictions, or -.")],
    **options: Any,
) -> None:
    """Intervals and tests for predictions made elsewhere."""
    run("score", data, [], options)


@command("rank results.csv --rows datasets")
def rank(
    data: Annotated[str, _argument("SCORES", "A table with one column per model, or -.")],
    **options: Any,
) -> None:
    """Tests for a table of scores, by fold or by data set."""
    run("rank", data, [], options)


@command("size --rate 0.15 --half-width 0.025")
def size(**options: Any) -> None:
    """How many test rows does a given precision need?"""
    run("size", "", [], options)


@command("init churn.csv --target churned > model.yaml")
def init(data: Data, **options: Any) -> None:
    """Print a starter spec for this file."""
    run("init", data, [], options)


def main() -> None:
    # The collector would walk the libraries' objects again and again as they load, and once more
    # at exit. It comes back on for the work, with those objects frozen.
    gc.disable()
    try:
        app(prog_name="resample")
    finally:
        gc.freeze()
