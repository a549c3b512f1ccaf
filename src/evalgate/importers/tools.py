"""The tools whose exports can be imported."""

from pathlib import Path

from evalgate.importers import deepeval, inspect_ai, label_studio, openai_evals, promptfoo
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
}
_PLAIN_TABLES = ("ragas", "langsmith", "braintrust")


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
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise invalid("missing-file", f"{quote(path)} {problem}.", importer.how_to_export)
    try:
        return build_table(importer.read(path), path, options)
    except WrongShapeError as error:
        message, line = error.message, error.line
    except RecursionError:  # from parsing a value, or from comparing or hashing one that just parsed
        message, line = "The file is nested too deeply.", None
    raise invalid("unreadable-export", message, importer.how_to_export, Place(str(path), line))
