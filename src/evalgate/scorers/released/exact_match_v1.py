from evalgate.scorers import Evaluator, Fail

_DIFFERENT = Fail("The texts differ.")


def check(expected: str, actual: str) -> bool | Fail:
    return expected == actual or expected.casefold().split() == actual.casefold().split() or _DIFFERENT


EVALUATOR = Evaluator(
    passes_when="The texts are equal after collapsing whitespace and folding case.",
    check=check,
    expected=str,
    actual=str,
    expected_help="Write it as text, in quotes, even if it is a number.",
    actual_help='Write it as text, in quotes, even if it is a number. Where there was no answer, write `""`.',
)
