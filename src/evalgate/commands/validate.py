import sys
from enum import StrEnum
from typing import Annotated

import typer

from evalgate.commands.shared import FORMAT, RootOption, emitter
from evalgate.model.decision import EXIT_CODES
from evalgate.model.findings import Finding, errors
from evalgate.model.text import plural
from evalgate.render.blocks import Heading
from evalgate.render.json import render_json
from evalgate.render.terminal import Diagnostics, TerminalBlock


class FindingsFormat(StrEnum):
    text = "text"
    json = "json"


class SchemaKind(StrEnum):
    evalgate = "evalgate"
    policy = "policy"
    comparison = "comparison"
    report = "report"
    audit = "audit"
    score = "score"


def schema_text(kind: SchemaKind) -> str:
    from evalgate.config.schemas import editor_schema, output_schema
    from evalgate.model.audit import Audit
    from evalgate.model.comparison import Comparison
    from evalgate.model.policy import Policy
    from evalgate.model.report import Report
    from evalgate.model.score import ScoreSummary
    from evalgate.model.task import Settings

    inputs: dict[str, type] = {"evalgate": Settings, "policy": Policy, "comparison": Comparison}
    outputs: dict[str, type] = {"report": Report, "audit": Audit, "score": ScoreSummary}
    return render_json(editor_schema(inputs[kind]) if kind in inputs else output_schema(outputs[kind]))


def _text(findings: list[Finding]) -> list[TerminalBlock]:
    faults = len(errors(findings))
    warnings = f", with {plural(len(findings) - faults, 'warning')}" if len(findings) > faults else ""
    if faults:
        return [Diagnostics(findings), Heading(2, f"Not valid: {plural(faults, 'error')}{warnings}.", "bad")]
    return [Diagnostics(findings), Heading(2, f"Valid{warnings}.", "good")]


def _json(findings: list[Finding]) -> str:
    return render_json({"valid": not errors(findings), "findings": findings})


def run(
    schema: Annotated[SchemaKind | None, typer.Option(help="Print this JSON Schema instead.")] = None,
    root: RootOption = None,
    shown: Annotated[FindingsFormat, FORMAT] = FindingsFormat.text,
) -> None:
    """Check evalgate.yaml, policies/ and comparisons/. It reads no evidence.

    Example: evalgate validate --root evals
    """
    if schema:
        sys.stdout.write(schema_text(schema))
        return
    from evalgate import api

    emit = emitter({"text": _text, "json": _json}, shown, None)
    findings = api.validate(root)
    emit(findings)
    raise typer.Exit(EXIT_CODES["invalid_input"] if errors(findings) else 0)
