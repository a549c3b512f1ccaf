from typing import Any

import msgspec
from msgspec import UNSET, Struct

from evalgate.scorers import BadExpectationError, Evaluator, Fail
from evalgate.scorers.released.tool_policy_v1.schemas import ToolSchema, read_schema


class ToolPolicy(Struct, forbid_unknown_fields=True):
    required: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()
    schemas: dict[str, dict[str, Any]] = {}


class Call(Struct):
    name: str
    arguments: Any = UNSET


class Trace(Struct):
    tool_calls: list[Call]


def check(policy: ToolPolicy, actual: list[Call] | Trace) -> bool | Fail:
    if not (policy.required or policy.forbidden or policy.schemas):
        raise BadExpectationError("It has no rule, so any calls would pass.")
    if both := set(policy.required).intersection(policy.forbidden):
        raise BadExpectationError(f"A tool is both required and forbidden: {min(both)}")
    # Every schema is read, so that a faulty one is refused whatever the candidate called.
    schemas = {tool: read_schema(schema) for tool, schema in policy.schemas.items()}
    calls = actual.tool_calls if isinstance(actual, Trace) else actual
    called = {call.name for call in calls}
    if not called.isdisjoint(policy.forbidden):
        return Fail(f"A forbidden tool is called: {min(called.intersection(policy.forbidden))}")
    if not called.issuperset(policy.required):
        return Fail(f"A required tool is not called: {min(set(policy.required) - called)}")
    for call in calls:
        if call.name in schemas and (fault := _fault(call.arguments, schemas[call.name])):
            return Fail(f"A call of {call.name} {fault}")
    return True


def _fault(arguments: Any, schema: ToolSchema) -> str | None:
    # Reading this as `{}` would pass a trace that keeps its arguments under another key.
    if arguments is UNSET:
        return "has no key named arguments"
    # Some APIs hand over the model's own text, so a syntax error in it is the candidate's failure.
    if isinstance(arguments, str):
        try:
            arguments = msgspec.json.decode(arguments)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            return "has arguments that are not JSON"
    if not isinstance(arguments, dict):
        return "has arguments that are not an object"
    broken = schema.broken_by(arguments)
    return broken and f"breaks its schema at {broken}"


EVALUATOR = Evaluator(
    passes_when="Required tools are called, forbidden ones are not, and arguments meet their schemas.",
    check=check,
    expected=ToolPolicy,
    actual=list[Call] | Trace,
    expected_help='Write it as `{"required": [TOOL], "forbidden": [TOOL], "schemas": {TOOL: JSON_SCHEMA}}`.',
    actual_help='List the calls, as `[{"name": TOOL, "arguments": {...}}]`. For none, write `[]`.',
)
