"""The typer application, with one subcommand for each row of the table of commands."""

import gc
import inspect
import sys
from collections.abc import Iterable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from resample_cli.cli import streams
from resample_cli.cli.parameters import parameter, parameters_of
from resample_cli.cli.session import run
from resample_cli.commands.table import COMMANDS, Command
from resample_cli.errors import InputError
from resample_cli.options.arguments import Inputs
from resample_cli.version import __version__


class _PlainSwitches:
    """Shows every switch without a value, also those that typer adds, such as --help."""

    def get_params(self, context: Any) -> Any:
        parameters = super().get_params(context)  # type: ignore[misc]
        for one in parameters:
            if getattr(one, "is_flag", False):
                one.metavar = " "
        return parameters


class _Command(_PlainSwitches, TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """A command line that cannot be read must not leave an earlier run's passing JUnit file."""
        words = list(args)
        try:
            return super().parse_args(ctx, args)
        except (typer.Exit, typer.Abort):
            raise
        except Exception as error:
            from resample_cli.commands.around.output_files import write_failure

            write_failure(error, str(self.name), _outputs_in(words), lambda _: None)
            raise


def _outputs_in(words: list[str]) -> list[str]:
    import argparse

    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("-o", "--output", action="append", nargs="?", default=[])
    return (
        [] if "--dry-run" in words else list(filter(None, parser.parse_known_args(words)[0].output))
    )


class _Group(_PlainSwitches, TyperGroup):
    pass


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"resample {__version__}")
        raise typer.Exit


VERSION = typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)


def root(version: Annotated[bool, VERSION] = False) -> None:
    pass


def _register(app: typer.Typer, command: Command) -> None:
    def callback(data: str = "", specs: str | list[str] | None = None, **values: Any) -> None:
        listed = [specs] if isinstance(specs, str) else specs or []
        run(command, Inputs(command.name, data, listed, command.options), values)

    parameters = [*parameters_of(command), _short_help_option(command)]
    callback.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    callback.__annotations__ = {one.name: one.annotation for one in parameters}
    app.command(
        command.name,
        cls=_Command,
        help=f"{command.question}\n\nExample: resample {command.name} {command.examples[0]}",
        short_help=command.question,
        context_settings={"help_option_names": ["--help"]},
    )(callback)


def _short_help_option(command: Command) -> inspect.Parameter:
    def show(wanted: bool) -> None:
        if wanted:
            help_on(command.name)
            raise typer.Exit

    option = typer.Option("-h", help="Show only the main options.", callback=show, is_eager=True)
    return parameter("short_help", bool, option, False)


def help_on(
    topic: Annotated[str, typer.Argument(metavar="TOPIC", show_default=False)] = "",
) -> None:
    """Explain the metrics, rules, spec or warnings, one warning's code, or a command."""
    from resample_cli.cli.help import HINT, short_help, topic_help

    streams.prepare()
    try:
        if topic in COMMANDS:
            streams.write(short_help(COMMANDS[topic], streams.width()))
        else:
            streams.write(topic_help(topic, streams.width()) if topic else f"{HINT}\n")
    except InputError as error:
        streams.complain(str(error))
        raise typer.Exit(error.exit_code) from None


def application(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        cls=_Group,
        help="How good is your model, really? Scores with confidence intervals, from a CSV and a "
        "model.\n\nExample: resample cv churn.csv RandomForestClassifier --target churned",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(root)
    for name in names:
        _register(app, COMMANDS[name])
    app.command("help")(help_on)
    return app


def main() -> None:
    # The collector would walk the libraries' objects again and again as they load, and once more
    # at exit. It comes back on for the work, with those objects frozen.
    gc.disable()
    # Typer takes a tenth of a second to build all commands, and a run needs only its own.
    named = [word for word in sys.argv[1:2] if word in COMMANDS]
    try:
        application(named or COMMANDS)(prog_name="resample")
    finally:
        gc.freeze()
