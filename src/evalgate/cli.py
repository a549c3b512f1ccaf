"""The command line: arguments, exit codes and the one error boundary."""

import atexit
import gc
import importlib
import io
import keyword
import os
import sys
from typing import Annotated, NoReturn

# Set before numpy loads. Nothing here multiplies matrices, and starting BLAS threads slows every run.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Each is the function `run` in the module of that name under `commands`.
COMMANDS = (
    "init",
    "new",
    "validate",
    "check",
    "pin",
    "fingerprint",
    "cases",
    "plan",
    "calibrate",
    "comment",
    "audit",
    "record",
    "score",
    "import",
)


def dispatch(arguments: list[str]) -> None:
    import typer

    from evalgate import __version__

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

    # Typer inspects every command that it is given, so it gets only the one that runs.
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        module = f"{name}_" if keyword.iskeyword(name) else name
        app.command(name)(importlib.import_module(f"evalgate.commands.{module}").run)
    app(arguments, prog_name="evalgate")


def run(arguments: list[str]) -> int:
    """Runs one command line, and returns its exit status."""
    from evalgate.model.decision import EXIT_BROKEN, EXIT_CODES
    from evalgate.model.findings import InvalidInputError, SurroundingsError
    from evalgate.model.text import one_line
    from evalgate.render.diagnostics import diagnostics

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
        sys.stderr.write(diagnostics(error.findings))
        return EXIT_CODES["invalid_input"]
    except (SurroundingsError, OSError) as error:
        print(f"evalgate: {one_line(str(error))}", file=sys.stderr)
        return EXIT_BROKEN
    except Exception as error:
        if os.environ.get("EVALGATE_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        print(
            f"evalgate: internal error: {type(error).__name__}: {one_line(str(error))[:300]}\n"
            "Please report it. Set EVALGATE_DEBUG=1 to see where it happened.",
            file=sys.stderr,
        )
        return EXIT_BROKEN
    return 0


def main() -> NoReturn:
    # The process is short and makes few cycles. Collecting them costs a third of a small run.
    gc.disable()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    statuses: list[int] = []
    # Registered first, so it runs last. Taking the libraries apart would cost a twentieth of a small run.
    atexit.register(lambda: statuses and os._exit(statuses[0]))
    statuses.append(run(sys.argv[1:]))
    sys.exit(statuses[0])
