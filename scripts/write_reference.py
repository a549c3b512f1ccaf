"""Writes schemas/ and the generated pages of docs/ from the code. A test fails when they are out of date."""

import contextlib
import io
import json
import os
import re
from pathlib import Path

from evalgate import cli
from evalgate.commands.validate import SchemaKind, schema_text
from evalgate.config.schemas import strict_schema
from evalgate.model.comparison import Comparison
from evalgate.model.metrics import METRICS
from evalgate.model.policy import Policy
from evalgate.model.task import Settings

PROJECT = Path(__file__).parent.parent
GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
# Sections that several keys share are listed once.
SHARED = {"Rules": "rules", "Columns": "columns", "ResultColumns": "columns", "Arm": "an-arm"}
# The page of commands explains these once, at its top. A help text goes on in the more deeply indented lines.
COMMON_OPTION = re.compile(r"^  (--help|--root DIR +The folder of).*\n(   .*\n)*", re.MULTILINE)
TYPES = {"string": "text", "integer": "whole number", "boolean": "true or false", "array": "list", "object": "mapping"}


def table(header, rows):
    return "".join("| " + " | ".join(line) + " |\n" for line in [header, ["---"] * len(header), *rows])


def value_words(schema):
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    if "anyOf" in schema:
        return "text or list"
    return schema.get("format") or TYPES.get(schema["type"], schema["type"])


def key_rows(schema, prefix=""):
    for name, part in schema["properties"].items():
        inner, path = part, f"{prefix}{name}"
        if isinstance(part.get("additionalProperties"), dict):
            inner, path = part["additionalProperties"], f"{path}.NAME"
        elif isinstance(part.get("items"), dict):
            inner, path = part["items"], f"{path}[]"
        anchor = "rules" if "recall" in part.get("properties", ()) else SHARED.get(part.get("title"))
        if name == "thresholds":
            anchor = "thresholds"
        default = "required" if name in schema.get("required", ()) else ""
        if not isinstance(part.get("default", {}), dict | list):
            default = f"`{json.dumps(part['default']).strip(chr(34))}`"
        kind = f"[{anchor.replace('-', ' ')}](#{anchor})" if anchor else value_words(part)
        yield [f"`{prefix}{name}`", kind, default, part["description"]]
        if "properties" in inner and not anchor:
            yield from key_rows(inner, f"{path}.")


def keys(schema):
    rows = ([row[0].replace("tasks.NAME.", "…"), *row[1:]] for row in key_rows(schema))
    return table(["Key", "Value", "Default", "Meaning"], rows)


def usage(name):
    text = io.StringIO()
    with contextlib.redirect_stdout(text):
        cli.run([name, "--help"])
    own = COMMON_OPTION.sub("", text.getvalue()).removesuffix("\nOptions:\n")
    return f"## {name}\n\n```text\n{own}```\n\n"


def sections():
    os.environ["COLUMNS"] = "80"
    settings, policy, comparison = map(strict_schema, (Settings, Policy, Comparison))
    task = settings["properties"]["tasks"]["additionalProperties"]["properties"]
    metrics = (
        [f"`{m.name}`", m.claim, m.meaning, "higher" if m.higher_is_better else "lower", ", ".join(m.kinds)]
        for m in METRICS.values()
    )
    return {
        "settings": keys(settings),
        "policy": keys(policy),
        "comparison": keys(comparison),
        "arm": keys(comparison["properties"]["candidate"]),
        "rules": keys(policy["properties"]["requirements"]["properties"]["recall"]),
        "thresholds": keys(comparison["properties"]["candidate"]["properties"]["thresholds"]),
        "columns": table(["Key", "Column"], ([row[0], row[3]] for row in key_rows(task["columns"]))),
        "metrics": table(["Metric", "Claim", "Meaning", "Better", "Kinds of task"], metrics),
        "commands": "".join(map(usage, cli.COMMANDS)),
    }


def reference():
    """Each generated file, with the text that it should have."""
    files, parts = ({PROJECT / f"schemas/{kind}.schema.json": schema_text(kind) for kind in SchemaKind}, sections())
    for page in (PROJECT / "docs").glob("*.md"):
        files[page] = GENERATED.sub(lambda found: found[1] + parts[found[2]] + found[3], page.read_text("utf-8"))
    return files


if __name__ == "__main__":
    for path, text in reference().items():
        path.write_bytes(text.encode())
