"""Words that mean the same in every task. `true`, `yes` and `1` do not."""

from evalgate.config.checks import OUTCOME_WORDS

_SPELLINGS = {
    "pass": ("passed", "good", "correct", "acceptable", "accepted", "safe"),
    "fail": ("failed", "bad", "incorrect", "unacceptable", "rejected", "unsafe"),
}


def plain_outcome(word: str) -> str | None:
    if word in OUTCOME_WORDS:
        return word
    return next((outcome for outcome, spellings in _SPELLINGS.items() if word in spellings), None)
