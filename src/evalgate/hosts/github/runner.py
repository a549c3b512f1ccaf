"""What a step hands to the runner: workflow commands, a summary and outputs."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import get_args

from evalgate.hosts.annotations import Annotation, AnnotationLevel
from evalgate.model.text import one_line

# The runner shows no more of one level for a step.
_MOST_OF_A_LEVEL = 10
_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})


def those_shown(annotations: list[Annotation]) -> list[Annotation]:
    shown = []
    for level in get_args(AnnotationLevel):
        of_level = [annotation for annotation in annotations if annotation.level == level]
        shown += of_level[:_MOST_OF_A_LEVEL]
    return shown


def workflow_command(annotation: Annotation) -> str:
    place = annotation.place
    named = {"file": place.file, "line": place.line, "col": place.column, "title": annotation.title}
    properties = [f"{key}={one_line(str(value)).translate(_PROPERTY)}" for key, value in named.items() if value]
    message = "\n".join(one_line(line) for line in annotation.lines if line)
    return f"::{annotation.level} {','.join(properties)}::{message.translate(_DATA)}"


def notify(sentence: str) -> None:
    """Tells of something that leaves the verdict as it is."""
    print(workflow_command(Annotation("notice", "evalgate", (sentence,))))
    add_summary(sentence)


def add_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown + "\n")


def set_outputs(outputs: Mapping[str, object]) -> None:
    _append("GITHUB_OUTPUT", "".join(f"{name}={one_line(str(value))}\n" for name, value in outputs.items()))


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        try:
            with Path(path).open("a", encoding="utf-8", errors="replace") as stream:
                stream.write(text)
        except OSError as error:  # as in a container that was given the variable and not the file
            print(f"evalgate: `{variable}` cannot be written: {one_line(str(error))}", file=sys.stderr)
