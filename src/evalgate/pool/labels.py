"""The pool's label file: every case that a labeller was asked about, and for which candidate."""

from contextlib import closing

import numpy as np
from msgspec import Struct

from evalgate.evidence.vocabulary import UNKNOWN, Vocabulary
from evalgate.model.findings import Place, invalid
from evalgate.model.source import Source
from evalgate.model.text import quote
from evalgate.pool.order import Pool
from evalgate.stats.arrays import Floats, Indexes, Mask
from evalgate.tables.cells import word_key
from evalgate.tables.ids import Ids
from evalgate.tables.stream import Stream
from evalgate.tables.table import batches, find_columns
from evalgate.tables.words import trimmed_texts

COLUMNS = ("id", "criterion", "reference", "fingerprint", "note")
# Stands in place of a fingerprint for the cases of `label --sample`, which no judge chose.
SAMPLE = "sample"
SKIPPED = "skipped"


class LabelRequest(Struct, frozen=True):
    """One case that a labeller was shown or sent."""

    id: str
    criterion: str
    fingerprint: str


class Reply(Struct, frozen=True):
    """Both are empty while the question is out."""

    reference: str = ""
    note: str = ""


Labels = dict[LabelRequest, Reply]


def read_labels(source: Source | None) -> Labels:
    labels: Labels = {}
    if source is None or source.size == 0:
        return labels
    with closing(batches(Stream(source), COLUMNS)) as parts:
        for batch in parts:
            blank = [""] * len(batch.lines)
            found = find_columns(source, batch, COLUMNS).values()
            columns = [trimmed_texts(cells or blank, batch.separator) for cells in found]
            for line, name, criterion, reference, fingerprint, note in zip(batch.lines, *columns, strict=True):
                _add(
                    labels, LabelRequest(name, criterion, fingerprint), Reply(reference, note), Place(source.name, line)
                )
    return labels


def _add(labels: Labels, question: LabelRequest, reply: Reply, at: Place) -> None:
    if not (question.id and question.fingerprint):
        fix = "Restore the row as `evalgate label` wrote it. After a merge conflict, keep the rows of both sides."
        raise invalid("unreadable-value", "A pool label needs its `id` and its `fingerprint`.", fix, at)
    earlier = labels.get(question, Reply()).reference
    if earlier and reply.reference and word_key(earlier) != word_key(reply.reference):
        raise invalid("duplicate-case", "This case has another label further up.", "Remove the wrong one.", at)
    if not earlier:
        labels[question] = reply


def positions_of(pool: Pool, questions: list[LabelRequest]) -> Indexes:
    """-1 for a case that has left the pool."""
    ids = pool.ids_for([question.id for question in questions], [question.criterion for question in questions])
    return pool.positions_of(ids)


def trace_positions(pool: Pool, questions: list[LabelRequest]) -> Indexes:
    """A position in each question's unit, or -1. A case stays spent though its criterion is renamed."""
    names = [question.id for question in questions]
    criteria = pool.tables[0].cases.table.criteria or ("",)
    found = [pool.positions_of(pool.ids_for(names, [criterion] * len(names))) for criterion in criteria]
    return np.asarray(np.max(found, axis=0))


def questions_at(pool: Pool, positions: Indexes, fingerprint: str) -> list[LabelRequest]:
    """The positions must ascend."""
    cases = zip(pool.ids_at(positions), pool.criteria_at(positions), strict=True)
    return [LabelRequest(name, criterion, fingerprint) for name, criterion in cases]


def unspent(pool: Pool, labels: Labels, fingerprint: str | None) -> range:
    """The positions that this candidate may use.

    Its author may have seen whatever was asked for another, so it starts after the last such unit. It stops before a
    sample that is still being labelled, which is taken from the end.
    """
    chosen = [asked for asked in labels if asked.fingerprint != SAMPLE]
    positions = trace_positions(pool, chosen)
    is_for_another = np.array([asked.fingerprint != fingerprint for asked in chosen], bool)
    last = int(positions[is_for_another].max(initial=-1))
    start = pool.unit_end(last) if last >= 0 else 0
    # Labelled cases push their units out of the order. Up to there, it would lack just those on which judges disagree.
    if departed := [asked.id for asked, position in zip(chosen, positions.tolist(), strict=True) if position < 0]:
        start = max(start, pool.end_of_traces(Ids.of(departed)))
    sampled = trace_positions(pool, [asked for asked in labels if asked.fingerprint == SAMPLE])
    stop = pool.unit_start(int(sampled[sampled >= start].min(initial=len(pool))))
    return range(start, stop)


def end_of_own_questions(pool: Pool, labels: Labels, fingerprint: str | None) -> int:
    """The position after the last unit that this candidate has asked about."""
    last = int(trace_positions(pool, [asked for asked in labels if asked.fingerprint == fingerprint]).max(initial=-1))
    return pool.unit_end(last) if last >= 0 else 0


def own_labels(
    pool: Pool, labels: Labels, fingerprint: str | None, stretch: range, vocabulary: Vocabulary, file: str
) -> tuple[Floats, Mask]:
    """For each position of the stretch, this candidate's label or NaN, and whether the labeller skipped it."""
    references, is_skipped = np.full(len(stretch), np.nan), np.zeros(len(stretch), bool)
    own = [asked for asked in labels if asked.fingerprint == fingerprint]
    for asked, position in zip(own, positions_of(pool, own).tolist(), strict=True):
        reply = labels[asked]
        reference = vocabulary.reference(reply.reference)
        if reference == UNKNOWN:
            message = f"The pool's label {quote(reply.reference)} for {quote(asked.id)} is not known."
            raise invalid("unreadable-value", message, vocabulary.remedy(True), Place(file))
        if position in stretch:
            references[position - stretch.start] = reference
            is_skipped[position - stretch.start] = np.isnan(reference) and reply.note == SKIPPED
    return references, is_skipped
