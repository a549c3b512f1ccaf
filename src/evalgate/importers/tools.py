"""The tools whose exports can be imported."""

from contextlib import suppress
from pathlib import Path

from evalgate.importers import deepeval, inspect_ai, label_studio, langfuse, mlflow, openai_evals, promptfoo
from evalgate.importers.reading import WrongShapeError
from evalgate.importers.table import Imported, Options, build_table
from evalgate.model.findings import Place, invalid
from evalgate.model.text import quote, suggestion

TOOLS = {
    "promptfoo": promptfoo.IMPORTER,
    "inspect": inspect_ai.IMPORTER,
    "deepeval": deepeval.IMPORTER,
    "openai-evals": openai_evals.IMPORTER,
    "label-studio": label_studio.IMPORTER,
    "mlflow": mlflow.IMPORTER,
    "langfuse": langfuse.IMPORTER,
}
_SEARCHED_BYTES = 4 << 20
_PLAIN_TABLES = ("ragas", "langsmith", "braintrust", "pydantic-evals", "phoenix")


def recognise(path: Path) -> str | None:
    """The tool that wrote the file, if any."""
    if path.suffix.lower() == ".eval":
        return "inspect"
    if path.suffix.lower() not in (".json", ".jsonl"):
        return None
    with path.open("rb") as stream:
        start = stream.read(_SEARCHED_BYTES).replace(b"\0", b"")  # so that keys are found in UTF-16 too
    for name, importer in TOOLS.items():
        if all(mark in start for mark in importer.marks):
            with suppress(WrongShapeError, RecursionError):
                importer.read(path)
                return name
    return None


def import_table(tool: str, path: Path, options: Options) -> Imported:
    name = tool.casefold().replace("_", "-")
    if name in _PLAIN_TABLES:
        raise invalid(
            "usage",
            f"A table from {quote(tool)} needs no import.",
            "Use the file as it is, with `columns` and `thresholds`. docs/importing.md has the recipe.",
        )
    if name not in TOOLS:
        raise invalid("usage", f"There is no importer for {quote(tool)}.", suggestion(tool, TOOLS))
    importer = TOOLS[name]
    read = importer.read_labels if options.labels else importer.read
    if read is None:
        message = f"An export from {name} does not hold both a judge's answers and people's."
        raise invalid("usage", message, "Leave out `--labels`.")
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise invalid("missing-file", f"{quote(path)} {problem}.", importer.how_to_export)
    try:
        return build_table(read(path), path, options)
    except WrongShapeError as error:
        message, line = error.message, error.line
    except RecursionError:  # from parsing a value, or from comparing or hashing one that just parsed
        message, line = "The file is nested too deeply.", None
    raise invalid("unreadable-export", message, importer.how_to_export, Place(str(path), line))
