"""One person labelling, case after case. Every step is saved before the next case is shown."""

from msgspec import Struct

from evalgate.labelling.queues import Queue
from evalgate.labelling.texts import Cells, texts_at
from evalgate.model.config import Terms
from evalgate.pool.labels import SKIPPED, LabelRequest, Labels, Reply
from evalgate.pool.store import LabelStore

# Far more than anyone labels at once. Their texts are read beforehand, so that no case has to wait for the disk.
_MOST_CASES = 3000
# An estimate that moved with every answer would tell the labeller which answer favours the candidate.
_ANSWERS_BETWEEN_ESTIMATES = 10


class ShownCase(Struct, frozen=True):
    question: LabelRequest
    texts: Cells
    # The labels of this sitting so far.
    done: int
    probably_left: int


class Sitting:
    def __init__(self, queue: Queue, store: LabelStore, terms: Terms) -> None:
        self._queue, self._store = queue, store
        self._texts = texts_at(queue.pool, queue.waiting()[:_MOST_CASES], terms)
        self._asked = set(store.read())
        # The positions answered or skipped, with the replies.
        self._history: dict[int, Reply] = {}
        self._current: int | None = None
        self._estimate_made_at = 0
        self._estimated_total = queue.probably_left()

    @property
    def labelled(self) -> int:
        return sum(bool(reply.reference) for reply in self._history.values())

    @property
    def skipped(self) -> int:
        return len(self._history) - self.labelled

    def start(self) -> ShownCase | None:
        return self._advance({})

    def answer(self, reference: str) -> ShownCase | None:
        return self._reply(Reply(reference))

    def skip(self) -> ShownCase | None:
        return self._reply(Reply(note=SKIPPED))

    def undo(self) -> ShownCase | None:
        """Takes back the last answer or skip, and shows that case again."""
        if self._history:
            self._current, _ = self._history.popitem()
            self._queue.record(self._current, Reply())
            self._store.update({self._queue.question(self._current): Reply()})
        return self._shown()

    def _reply(self, reply: Reply) -> ShownCase | None:
        assert self._current is not None
        question = self._queue.question(self._current)
        self._history[self._current] = reply
        self._queue.record(self._current, reply)
        return self._advance({question: reply})

    def _advance(self, unsaved: Labels) -> ShownCase | None:
        fresh = (position for position in self._queue.waiting().tolist() if position not in self._history)
        self._current = next(fresh, None)
        if self._current not in self._texts:
            self._current = None
        # A case is spent from the moment that it is shown, whether or not it gets a label.
        if self._current is not None and (question := self._queue.question(self._current)) not in self._asked:
            self._asked.add(question)
            unsaved[question] = Reply()
        if unsaved:
            self._store.update(unsaved)
        return self._shown()

    def _shown(self) -> ShownCase | None:
        if self._current is None:
            return None
        steps = len(self._history)
        if steps >= self._estimate_made_at + _ANSWERS_BETWEEN_ESTIMATES:
            self._estimate_made_at, self._estimated_total = steps, steps + self._queue.probably_left()
        left = max(self._estimated_total - steps, 1)
        return ShownCase(self._queue.question(self._current), self._texts[self._current], self.labelled, left)
