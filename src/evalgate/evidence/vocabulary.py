"""What the words in reference and outcome columns mean."""

import math
from collections.abc import Iterable

import numpy as np

from evalgate.model.failure_words import hides_failure, says_failure
from evalgate.model.fields import as_list
from evalgate.model.metrics import FAIL, PASS, REVIEW, VERDICTS
from evalgate.model.task import Task
from evalgate.model.text import listing
from evalgate.stats.arrays import Floats
from evalgate.tables.cells import BLANKS, word_key
from evalgate.tables.words import Words

UNKNOWN = -1.0
_NO_ANSWER = {"review": REVIEW, "escalate": REVIEW, "error": math.nan, "none": math.nan}


class Vocabulary:
    """Verdicts have their fixed codes. A label task's labels follow them, in sorted order."""

    def __init__(self, task: Task, labelled: Iterable[Words]) -> None:
        self.is_verdict = task.kind != "label"
        self._spellings = {
            word_key(spelling): word_key(outcome)
            for outcome, spellings in task.values.items()
            for spelling in [outcome, *as_list(spellings)]
            if not hides_failure(outcome, spelling)
        }
        self.names = list(VERDICTS)
        self._answers = {"pass": PASS, "fail": FAIL}
        if not self.is_verdict:
            declared = set(self._spellings.values()) - {"review", "escalate", "error"}
            seen = {self._word(text) for column in labelled for text in column.distinct()}
            labels = sorted((declared | seen) - {""})
            self._answers = {label: float(code) for code, label in enumerate(labels, len(self.names))}
            self.names += labels

    def _word(self, text: str) -> str:
        key = word_key(text)
        return self._spellings.get(key, "" if text in BLANKS else key)

    def reference(self, text: str) -> float:
        word = self._word(text)
        return self._answers.get(word, math.nan if word in ("", "none") else UNKNOWN)

    def outcome(self, text: str) -> float:
        word = self._word(text)
        if word in self._answers:
            return self._answers[word]
        if not word or says_failure(word):
            return math.nan
        return _NO_ANSWER.get(word, UNKNOWN)

    def name(self, code: float) -> str:
        if not math.isnan(code):
            return self.names[int(code)]
        # A label task may have a class of that name.
        return "judge error" if "error" in self.names else "error"

    def recoded(self, codes: Floats, other: "Vocabulary", unknown: float = math.nan) -> Floats:
        """Labels are numbered by the cases that have them, so another version of the cases has other codes."""
        if self.is_verdict:
            return codes
        own = {name: float(code) for code, name in enumerate(self.names)}
        by_other_code = np.array([*(own.get(name, unknown) for name in other.names), math.nan])
        return by_other_code[np.nan_to_num(codes, nan=-1).astype(np.intp)]

    def remedy(self, is_reference: bool) -> str:
        if not self.is_verdict:
            return f"The labels are {listing(self._answers)}. Add others to the task's `values`: `LABEL: [SPELLING]`."
        words = "`pass` or `fail`" if is_reference else "`pass`, `fail`, `review` or `error`"
        return f"Write {words}, or say what the word means in the task: `values: {{fail: [WORD], pass: [WORD]}}`."
