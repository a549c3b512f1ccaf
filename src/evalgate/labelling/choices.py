"""The answers that a task allows, and the key for each."""

import math

from msgspec import Struct

from evalgate.evidence.vocabulary import UNKNOWN, Vocabulary
from evalgate.model.fields import as_list
from evalgate.model.metrics import VERDICTS
from evalgate.model.task import Task
from evalgate.model.text import number

# Without those that skip, undo, quit and scroll.
_KEYS = "1234567890acdefghilmnoprtvwxyz"


class AnswerKey(Struct, frozen=True):
    key: str
    reference: str
    # The team's own word for it, if it has one.
    meaning: str = ""


class Choices:
    def __init__(self, task: Task, vocabulary: Vocabulary) -> None:
        self._scale = task.scale if task.kind == "score" else None
        self._vocabulary = vocabulary
        self.references = _references(task, vocabulary)
        # Empty where there are too many answers for one key each. The answer is then typed.
        self.keyed: list[AnswerKey] = []
        if task.kind == "verdict":
            spellings = {name: next(iter(as_list(task.values.get(name))), "") for name in self.references}
            self.keyed = [AnswerKey(name[0], name, spellings[name]) for name in self.references]
        elif all(len(name) == 1 and name in _KEYS for name in self.references):
            self.keyed = [AnswerKey(name, name) for name in self.references]
        elif task.kind == "label" and len(self.references) <= len(_KEYS):
            self.keyed = [AnswerKey(key, name) for key, name in zip(_KEYS, self.references, strict=False)]

    def read(self, text: str) -> str | None:
        """The reference as it is stored. It is empty for no answer, and None for one that the task does not know."""
        if self._scale is None:
            code = self._vocabulary.reference(text)
            if code == UNKNOWN:
                return None
            return "" if math.isnan(code) else self._vocabulary.name(code)
        if not text.strip():
            return ""
        try:
            score = float(text.replace(",", "."))
        except ValueError:
            return None
        return f"{score:.12g}" if self._scale[0] <= score <= self._scale[1] else None

    @property
    def remedy(self) -> str:
        if self._scale is None:
            return self._vocabulary.remedy(True)
        return f"Write a number from {number(self._scale[0])} to {number(self._scale[1])}."


def _references(task: Task, vocabulary: Vocabulary) -> list[str]:
    """None are listed for a scale that is not a few whole numbers."""
    if task.kind == "verdict":
        return ["pass", "fail"]
    if task.kind == "label":
        return vocabulary.names[len(VERDICTS) :]
    low, high = task.scale or (0, 0)
    if low % 1 or high % 1 or not 2 <= high - low <= 10:
        return []
    return [str(score) for score in range(int(low), int(high) + 1)]
