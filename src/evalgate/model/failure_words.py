"""Words that a runner leaves in place of an answer when the judge gave none."""

import re

_FAILURE = re.compile(
    r"(judge|llm|grader|grading|scoring|parse|parsing|json|api|call|connection|server)(error|failed|failure|exception)"
    r"|[a-z]*(timeout|timedout|ratelimit|ratelimited)(error|exception)?"
    r"|error|errored|err|exception|crash|crashed|cancell?ed|unparse?able|noverdict"
)
_EMPTY = ("", "null", "nan", "na", "<na>")


def says_failure(word: str) -> bool:
    return len(word) < 60 and _FAILURE.fullmatch(re.sub(r"[\W_]+", "", word.casefold())) is not None


def hides_failure(outcome: str, spelling: str) -> bool:
    """Whether `values: {OUTCOME: [SPELLING]}` would count a call that broke as an answer."""
    outcome, spelling = outcome.strip().casefold(), spelling.strip().casefold()
    if outcome in ("error", spelling):  # a class may itself be called `timeout`
        return False
    # A judge of harm that answers `none` passes the case. Elsewhere it is Python's empty value.
    if spelling == "none":
        return outcome in ("fail", "review", "escalate")
    return spelling in _EMPTY or says_failure(spelling)
