"""The command line: arguments, exit codes and the one error boundary."""

import importlib
import keyword
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Annotated, NoReturn

from evalgate import process
from evalgate.model.decision import EXIT_BROKEN, EXIT_CODES
from evalgate.model.text import one_line

# Set before numpy loads. Nothing here multiplies matrices, and starting BLAS threads slows every run.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

_EXIT_INTERRUPTED = 130

# Each is the function `run` in the module of that name under `commands`.
COMMANDS = (
    "init",
    "run",
    "new",
    "validate",
    "check",
    "pin",
    "label",
    "fingerprint",
    "cases",
    "plan",
    "calibrate",
    "comment",
    "recheck",
    "audit",
    "record",
    "score",
    "import",
)


def dispatch(arguments: list[str]) -> None:
    # Typer inspects every command that it is given, so it gets only the one that runs.
    names = (arguments[0],) if arguments and arguments[0] in COMMANDS else COMMANDS
    _program(names)(arguments, prog_name="evalgate")


@cache
def _program(names: tuple[str, ...]) -> Callable[..., object]:
    import typer

    from evalgate import __version__
    from evalgate.hosts.credentials import lend_token_to_git

    lend_token_to_git()

    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

    def show_version(wanted: bool) -> None:
        if wanted:
            print(f"evalgate {__version__}")
            raise typer.Exit

    @app.callback()
    def evalgate(
        version: Annotated[
            bool, typer.Option("--version", callback=show_version, is_eager=True, help="Print the version.")
        ] = False,
    ) -> None:
        """The pull-request check for changes to an LLM judge.

        Exit status: 0 accepted or waived, 1 rejected, 2 invalid input, 3 inconclusive, 4 awaiting approval,
        5 no decision.
        """

    for name in names:
        module = f"{name}_" if keyword.iskeyword(name) else name
        app.command(name)(importlib.import_module(f"evalgate.commands.{module}").run)
    return typer.main.get_command(app)


def run(arguments: list[str], prepare: Callable[[], None] = lambda: None) -> int:
    """Runs one command line, and returns its exit status. It raises nothing, since Python would then exit with 1."""
    try:
        prepare()
        return _status(arguments)
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
    except BaseException as error:  # a panic in a library that is written in Rust is no Exception
        if os.environ.get("EVALGATE_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        _complain(
            f"evalgate: internal error: {type(error).__name__}: {one_line(str(error))[:300]}\n"
            "Please report it. Set EVALGATE_DEBUG=1 to see where it happened.\n"
        )
        return EXIT_BROKEN


def _status(arguments: list[str]) -> int:
    from evalgate.model.findings import InvalidInputError, SurroundingsError
    from evalgate.render.console import complain

    try:
        try:
            dispatch(arguments)
        finally:
            sys.stdout.flush()
    except SystemExit as stop:
        # Typer turns a closed pipe or an ended prompt into status 1, which must only ever mean "rejected".
        aborted = stop.code == 1 and type(stop.__context__).__name__ in ("Abort", "BrokenPipeError")
        return EXIT_BROKEN if aborted else int(stop.code or 0)
    except InvalidInputError as error:
        with suppress(OSError):
            complain(error.findings)
        return EXIT_CODES["invalid_input"]
    except (SurroundingsError, OSError) as error:
        _complain(f"evalgate: {one_line(str(error))}\n")
        for line in getattr(error, "log", ()):
            _complain(f"  | {one_line(line)}\n")
        return EXIT_BROKEN
    return 0


def _complain(text: str) -> None:
    with suppress(OSError):  # the exit status is then all that can be said
        sys.stderr.write(text)


def _may_load_plug_ins(arguments: list[str]) -> bool:
    if arguments[:1] != ["score"]:
        return False
    from evalgate.scorers.released import MODULES

    return MODULES.keys().isdisjoint(arguments)


def main() -> NoReturn:
    arguments = sys.argv[1:]

    def prepare() -> None:
        if not _may_load_plug_ins(arguments):
            process.skip_clean_up()

    process.prepare_streams()
    process.end(run(arguments, prepare))
