"""One task's `run`: the candidate's answers, those that the baseline lacks, and the comparison of the two."""

from msgspec import Struct, structs

from evalgate.config.fingerprint import run_part
from evalgate.config.workspace import Project
from evalgate.evidence.sources import tree_source
from evalgate.model.comparison import Arm
from evalgate.model.config import Record, runs_folder
from evalgate.model.task import ResultColumns
from evalgate.model.text import plural, quote
from evalgate.records.active import active_fingerprint
from evalgate.records.baseline import qualification_before_waiver
from evalgate.records.resolve import load_arm, pinned_blob
from evalgate.records.untracked import untracked_notice
from evalgate.running.answers import AnswerReader
from evalgate.running.asking import Asker
from evalgate.running.cases import read_task_cases, rows_in_phase
from evalgate.running.judge import RunnableJudge
from evalgate.running.questions import Questions
from evalgate.running.results import mark_generated, shards_folder, write_results
from evalgate.running.session import Session
from evalgate.running.stored import borrow_record, borrow_runs, merged_record, was_asked_otherwise
from evalgate.running.storing import keep_look, write_comparison
from evalgate.running.worker import JudgeFailedError
from evalgate.running.workplace import RunRequest, Workplace, candidate_judge, earlier_judge, new_name, open_comparison


class Side(Struct):
    """One arm of the comparison that is being made."""

    asker: Asker
    questions: Questions
    # The base's record of this judge, and the number of repeats in it.
    record: Record | None
    recorded_repeats: int

    @property
    def is_on_record(self) -> bool:
        """Whether the record has every answer, so that its file serves as it is."""
        on_record = self.asker.kept.on_record
        return self.record is not None and all(question.key in on_record for question in self.questions)


class TaskRun:
    """`ask` and then `store`. Both may be called again, after further questions are added to the sides."""

    def __init__(self, session: Session, place: Workplace, task: str, request: RunRequest) -> None:
        self._session, self._pinner, self._request = session, place.pinner, request
        self._tables = session.tables
        project = place.pinner.project
        self.terms = project.terms(task)
        judge = candidate_judge(place, task)
        for notice in untracked_notice(place.pinner.base, place.working, task):
            session.display.say(notice)
        self._open = open_comparison(place.pinner, task, request)
        self.name = self._open.name if self._open else new_name(place.pinner, task, request)
        self._cases = tree_source(project.folder, self.terms.task.cases, self.terms.task_origin.at("cases"))
        self._has_called = False

        base = place.pinner.base
        own_record = merged_record(base, task, judge.state.fingerprint, with_waivers=False) if base else None
        self.candidate = self._side(judge, own_record)
        self._labelled_cases = len(self.candidate.asker.own_share(self.candidate.questions))
        self.baseline: Side | None = None
        # The record's results, where they serve as they are or where its judge cannot be started.
        self._stored_baseline: Record | None = None
        if base and request.has_baseline:
            self._find_baseline(base)

    def _side(self, judge: RunnableJudge, record: Record | None) -> Side:
        cases, questions = read_task_cases(self._tables, self._cases, self.terms, judge)
        excluded = [exclusion.id for exclusion in self._open.comparison.exclusions] if self._open else []
        questions.add(cases.table, rows_in_phase(cases, self._request.phase, excluded))
        asker = Asker(self._session, judge, AnswerReader(judge.terms.task, cases.vocabulary))
        asker.hides_cases |= self.terms.is_sealed
        borrow_runs(asker, self._pinner, self.terms.name)
        base = self._pinner.base
        repeats = borrow_record(asker, self._tables, base, record) if base and record else 0
        return Side(asker, questions, record, repeats)

    def _find_baseline(self, base: Project) -> None:
        task = self.terms.name
        before_waiver = qualification_before_waiver(base, task)
        fingerprint = (
            before_waiver.comparison.candidate.fingerprint if before_waiver else active_fingerprint(base, task)
        )
        if fingerprint is None:
            return
        record = before_waiver or merged_record(base, task, fingerprint, with_waivers=True)
        own = self.candidate.asker.judge.state.fingerprint
        if fingerprint == own and record is None:  # a first record
            return
        self._stored_baseline = record
        if run_part(fingerprint) == run_part(own):
            self.baseline = self.candidate
        elif not (record and self._lacks_nothing(base, record)):
            judge = earlier_judge(self._pinner, task, fingerprint, record)
            if judge:
                self.baseline = self._side(judge, record)
                self.baseline.asker.fixed_repeats = self.baseline.recorded_repeats or None

    def _lacks_nothing(self, base: Project, record: Record) -> bool:
        """Whether the record answers all of today's cases, with no error."""
        if self._request.phase != "qualification" or record.comparison.exclusions or self.terms.task.pool:
            return False
        path = base.terms(self.terms.name).task.cases
        if pinned_blob(base.folder, path, record.comparison.cases) != self._cases.key:
            return False
        cohort = load_arm(self._tables, base, record, record.comparison.candidate)
        if cohort is None or cohort.arms["candidate"].broke.any():
            return False
        return not was_asked_otherwise(base, record, self.candidate.questions)

    @property
    def sides(self) -> list[Side]:
        """Each judge once. The baseline comes first: it needs the fewer calls, and a retired model shows at once."""
        if self.baseline is None or self.baseline is self.candidate:
            return [self.candidate]
        return [self.baseline, self.candidate]

    @property
    def can_use_pool(self) -> bool:
        """A judge that the base has already is not compared with itself there."""
        base = self._pinner.base
        if not (base and self.terms.task.pool and self._request.phase == "qualification"):
            return False
        is_changed = active_fingerprint(base, self.terms.name) != self.candidate.asker.judge.state.fingerprint
        return is_changed and bool(self.baseline or self._stored_baseline)

    def ask(self, is_further_batch: bool = False) -> None:
        """A further batch comes from the pool."""
        again = self._request.again and not self._has_called
        plans, total = [], 0
        for side in self.sides:
            calls = side.asker.plan(side.questions, again and side is self.candidate)
            plans.append(f"{plural(calls, 'call')} to {side.asker.judge.title}")
            total += calls
        self._has_called |= total > 0
        if total or not is_further_batch:
            self._announce(" and ".join(reversed(plans)), is_further_batch)
        for side in self.sides:
            try:
                side.asker.ask(side.questions)
            except JudgeFailedError:
                if side is self.candidate or not side.is_on_record:
                    raise
                self._session.display.say("The base's judge no longer runs, so the errors in its record stand.")

    def _announce(self, calls: str, is_further_batch: bool) -> None:
        say, pool = self._session.display.say, quote(self.terms.task.pool or "")
        cases = plural(self._labelled_cases, "case")
        pool_cases = len(self.candidate.asker.own_share(self.candidate.questions)) - self._labelled_cases
        if is_further_batch:
            say(f"Some rules are still open. Going on to {plural(pool_cases, 'case')} of {pool} needs {calls}.")
            return
        if pool_cases:
            cases += f" and {pool_cases:,} from {pool}"
        say(f"{quote(self.terms.name)} has {cases}, and needs {calls}.")

    def store_shard(self) -> list[str]:
        """Returns the files that a plain `run` gathers."""
        paths = []
        for side in self.sides:
            asker = side.asker
            judge = run_part(asker.judge.state.fingerprint)
            path = f"{shards_folder(self.terms.name)}/{judge}.{self._session.options.writer}.jsonl"
            write_results(self._pinner.project.path(path), asker, asker.own_share(side.questions), asker.repeats)
            paths.append(path)
        return paths

    @property
    def unchanged_record(self) -> Record | None:
        """The base's record, if it already says all that a new comparison would."""
        record, base = self.candidate.record, self._pinner.base
        if self._open or self._request.name or record is None or base is None or not self._serves(self.candidate):
            return None
        fingerprint = self.candidate.asker.judge.state.fingerprint
        is_same_judge = (
            record.comparison.candidate.fingerprint == fingerprint == active_fingerprint(base, self.terms.name)
        )
        is_same_cases = pinned_blob(base.folder, self.terms.task.cases, record.comparison.cases) == self._cases.key
        return record if is_same_judge and is_same_cases else None

    def _serves(self, side: Side) -> bool:
        """Whether the record's file can be the candidate's, as it is after an edit to the thresholds."""
        has_same_repeats = side.asker.repeats == side.recorded_repeats
        return side.is_on_record and has_same_repeats and not side.asker.kept.has_mended_record

    def store(self) -> None:
        """Writes the results, and writes or updates the comparison."""
        project, runs = self._pinner.project, runs_folder(self.terms.name)
        paths = {"candidate": f"{runs}/{self.name}.jsonl", "baseline": f"{runs}/{self.name}.baseline.jsonl"}
        arms: dict[str, Arm | None] = {"baseline": None}
        if self._open and self.terms.policy.holdout and self._request.phase == "qualification":
            keep_look(project, self._open, paths["candidate"], self.candidate.asker.judge.state.fingerprint)
        if self.candidate.record and self._serves(self.candidate):
            arms["candidate"] = _stored_arm(self.candidate.record)
        else:
            arms["candidate"] = self._write(paths["candidate"], self.candidate, self.candidate.asker.repeats)
        if self.baseline and (not self.baseline.is_on_record or self.baseline.asker.kept.has_mended_record):
            repeats = self.baseline.recorded_repeats or self.baseline.asker.repeats
            arms["baseline"] = self._write(paths["baseline"], self.baseline, repeats)
        elif self._stored_baseline:
            arms["baseline"] = _stored_arm(self._stored_baseline)

        write_comparison(self._request, self.candidate.asker.judge, self.name, arms)
        self._tidy([path for role, path in paths.items() if (arms[role] or Arm()).path != path])

    @property
    def file(self) -> str:
        return self._open.origin.file if self._open else f"comparisons/{self.name}.yaml"

    def _write(self, path: str, side: Side, repeats: int) -> Arm:
        mark_generated(self._pinner.project, self.terms.name)
        columns = write_results(self._pinner.project.path(path), side.asker, side.questions, repeats)
        return Arm(path=path, columns=ResultColumns(**columns))

    def _tidy(self, unused: list[str]) -> None:
        """Removes what an earlier run of this comparison wrote and this one does not use, and the gathered shards."""
        project, base = self._pinner.project, self._pinner.base
        for path in unused:
            if self._open and not (base and base.folder.file(path)):
                project.path(path).unlink(missing_ok=True)
        for side in self.sides:
            judge = run_part(side.asker.judge.state.fingerprint)
            for shard in project.path(shards_folder(self.terms.name)).glob(f"{judge}.shard-*.jsonl"):
                shard.unlink()


def _stored_arm(record: Record) -> Arm:
    return structs.replace(record.comparison.candidate, reran=False, name=None)
