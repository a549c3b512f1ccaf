"""Takes both judges into the pool, batch by batch, for as long as answers help more than labels would."""

import numpy as np

from evalgate.evidence.table_cache import TableCache
from evalgate.pool.files import read_current_pool
from evalgate.pool.labels import end_of_own_questions, unspent
from evalgate.pool.order import Pool
from evalgate.pool.settle import PoolOutcome
from evalgate.pull_request.preview import evaluate_as_proposed
from evalgate.records.pin import Pinner
from evalgate.running.comparing import TaskRun
from evalgate.running.session import Session
from evalgate.running.workplace import RunRequest


class PoolRun:
    def __init__(self, session: Session, task_run: TaskRun, request: RunRequest) -> None:
        self._say, self._run, self._request = session.display.say, task_run, request
        self._tables = TableCache()
        # The position up to which both sides have the pool's questions.
        self._end = 0

    def add_asked_cases(self, pinner: Pinner) -> None:
        """The results must reach as far as this candidate's labels do, whatever else is settled by now."""
        terms, fingerprint = self._run.terms, self._run.candidate.asker.judge.state.fingerprint
        labels = pinner.restore_labels(terms, fingerprint).read()
        if any(asked.fingerprint == fingerprint for asked in labels):
            pool = read_current_pool(self._tables, pinner.project.folder, terms)
            self._add(
                pool, range(unspent(pool, labels, fingerprint).start, end_of_own_questions(pool, labels, fingerprint))
            )

    def go_on(self) -> None:
        """After the comparison is stored. It stops when the rules are settled, or when labels are needed."""
        while (outcome := self._judge()) and outcome.need and outcome.need.step == "run":
            route = outcome.open_rules.route
            batch = route.next_batch(outcome.need)
            if batch.stop <= self._end:  # the last batch brought no answers of the baseline's
                self._say(
                    "The base's judge has no `run` command, so it cannot answer the pool. "
                    "Merge its `run` first, or add the pool's rows to a copy of its results and use `evalgate pin`."
                )
                return
            # From the start, since answers that only a record's file holds must go into the new file too.
            self._add(route.pool, range(max(route.unspent.start, self._end), batch.stop))
            self._run.ask(is_further_batch=True)
            self._run.store()

    def _add(self, pool: Pool, positions: range) -> None:
        self._end = max(self._end, positions.stop)
        for table in pool.tables:
            if len(cases := table.cases_at(np.arange(positions.start, positions.stop))):
                for side in self._run.sides:
                    side.questions.add(table.cases.table, table.cases.rows[cases])
                    side.asker.hides_cases = True

    def _judge(self) -> PoolOutcome | None:
        workspace = self._request.workspace.anew()
        record = workspace.load().record(self._run.name)
        return evaluate_as_proposed(self._tables, workspace, self._request.base, record).pool
