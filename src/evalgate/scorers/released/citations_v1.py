from msgspec import Struct

from evalgate.scorers import Evaluator, Fail

Sources = tuple[str | int, ...]


class Expected(Struct, forbid_unknown_fields=True):
    required: Sources = ()
    allowed: Sources = ()


class Answer(Struct):
    citations: Sources


def check(expected: Expected, actual: Sources | Answer) -> bool | Fail:
    cited = set(map(str, actual.citations if isinstance(actual, Answer) else actual))
    required = set(map(str, expected.required))
    if not required <= cited:
        return Fail(f"A required source is not cited: {min(required - cited)}")
    if outside := cited.difference(required, map(str, expected.allowed)):
        return Fail(f"A cited source is not allowed: {min(outside)}")
    return True


EVALUATOR = Evaluator(
    passes_when="Every required source is cited, and nothing outside the allowed ones.",
    check=check,
    expected=Expected,
    actual=Sources | Answer,
    expected_help='Write it as `{"required": ["doc-1"], "allowed": ["doc-2"]}`.',
    actual_help='List the cited sources, as `["doc-1"]` or `{"citations": ["doc-1"]}`. For none, write `[]`.',
)
