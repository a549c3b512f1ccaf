"""A fresh run of the active judge, for a canary or the history. It uses no kept answer, and keeps none."""

import shutil
from pathlib import Path

from evalgate.evidence.table_cache import TableCache
from evalgate.model.comparison import Phase
from evalgate.model.source import Source
from evalgate.model.text import plural, quote
from evalgate.running.answers import AnswerReader
from evalgate.running.asking import Asker
from evalgate.running.cases import read_task_cases, rows_in_phase
from evalgate.running.judge import RunnableJudge
from evalgate.running.results import write_results
from evalgate.running.session import Session


def run_afresh(session: Session, judge: RunnableJudge, source: Source, phase: Phase, file: Path) -> None:
    """`source` holds the cases."""
    cases, questions = read_task_cases(TableCache(), source, judge.terms, judge)
    questions.add(cases.table, rows_in_phase(cases, phase, []))
    journals = session.folder / f"fresh-{session.options.writer}"
    shutil.rmtree(journals, ignore_errors=True)  # left by a run that was killed
    session.on_close.callback(shutil.rmtree, journals, ignore_errors=True)
    asker = Asker(session, judge, AnswerReader(judge.terms.task, cases.vocabulary), journals)
    session.display.say(f"{quote(judge.terms.name)} needs {plural(asker.plan(questions), 'call')} to the judge.")
    asker.ask(questions)
    write_results(file, asker, asker.own_share(questions), asker.repeats)
