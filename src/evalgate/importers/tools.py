"""The tools whose exports can be imported."""

from pathlib import Path

from evalgate.importers import deepeval, inspect_ai, label_studio, openai_evals, promptfoo
from evalgate.importers.export import Export
from evalgate.importers.reading import WrongShapeError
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


def read_export(tool: str, path: Path) -> Export:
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
        return importer.read(path)
    except WrongShapeError as error:
        raise invalid(
            "unreadable-export", error.message, importer.how_to_export, Place(str(path), error.line)
        ) from None
