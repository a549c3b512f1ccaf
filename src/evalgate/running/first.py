"""The run that `init --run` makes before any task says how to read the judge's answers."""

from pathlib import Path

from evalgate.evidence.failures import names_error
from evalgate.evidence.table_cache import TableCache
from evalgate.model.source import Source
from evalgate.model.task import IDENTITIES
from evalgate.model.text import plural
from evalgate.running.answers import AnswerReader, JudgeAnswer, encode_row
from evalgate.running.asking import Asker
from evalgate.running.cases import read_task_cases
from evalgate.running.judge import RunnableJudge
from evalgate.running.results import write_results
from evalgate.running.rows import Row
from evalgate.running.session import Session
from evalgate.tables.cells import as_text, header_key

# evalgate writes these itself, or they describe the case.
_NOT_THE_JUDGES = {"id", "reference", "request", "fingerprint", *IDENTITIES, *(f"{name}_sha256" for name in IDENTITIES)}


class _UnreadAnswers(AnswerReader):
    """Keeps each row as it was written, for `init` to find the answer in it."""

    is_standard = False

    def standard_rows(self, rows: list[Row]) -> list[Row]:
        own_rows = [{key: cell for key, cell in row.items() if header_key(key) not in _NOT_THE_JUDGES} for row in rows]
        return [row or {"error": "the row has only an id"} for row in own_rows]

    def is_other_criterion(self, row: Row) -> bool:
        return False

    def is_whole(self, rows: list[Row]) -> bool:
        """The criteria are not known yet, so a trace is whole only once the judge has ended."""
        return False

    def answers(self, rows: list[Row]) -> list[JudgeAnswer]:
        return [self.answer(rows)]

    def answer(self, rows: list[Row]) -> JudgeAnswer:
        error = as_text(rows[-1].get("error"))
        cost = sum(row["cost"] for row in rows if isinstance(row.get("cost"), int | float))
        return JudgeAnswer(b"\t".join(map(encode_row, rows)), error if names_error(error) else None, cost)


def run_first(session: Session, judge: RunnableJudge, source: Source, file: Path) -> None:
    """The answers are kept, so that an `init` that has to be repeated pays for no call twice."""
    cases, questions = read_task_cases(TableCache(), source, judge.terms, judge)
    questions.add(cases.table, cases.rows)
    asker = Asker(session, judge, _UnreadAnswers(judge.terms.task, cases.vocabulary), session.folder / "first")
    session.display.say(f"The first results need {plural(asker.plan(questions), 'call')} to the judge.")
    asker.ask(questions)
    write_results(file, asker, questions, repeats=1)
