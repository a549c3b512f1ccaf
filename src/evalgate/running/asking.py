"""Gets a judge's answers to any questions, and calls it only for those that are not kept."""

import shutil
import time
from contextlib import ExitStack, closing
from pathlib import Path

import msgspec
from msgspec import Struct

from evalgate.config.fingerprint import run_part
from evalgate.files import write_text
from evalgate.model.findings import SurroundingsError
from evalgate.model.requirement import policy_requirements
from evalgate.model.text import command, number, plural, quote
from evalgate.running.answers import AnswerReader, JudgeAnswer
from evalgate.running.guard import Guard
from evalgate.running.judge import EditWatch, JudgeEditedError, Launch, RunnableJudge
from evalgate.running.kept import KeptAnswers
from evalgate.running.questions import Questions
from evalgate.running.replies import Fault, Replies, Tally
from evalgate.running.request_file import CaseQuestion
from evalgate.running.session import Count, Session
from evalgate.running.worker import JudgeFailedError, Worker

_POLL_SECONDS = 0.02
# This many errors before any answer mean a wrong key or a wrong format, and more calls would be wasted.
_FIRST_CALLS = 10
_FAULTS: dict[Fault, tuple[str, str, str]] = {
    "stray": ("wrote", "line", "with no result. Other output belongs on standard error"),
    "unknown": ("wrote", "result", "with an id that it was not sent"),
    "repeated": ("answered", "case", "more than once, which counts as an error"),
    "missing": ("left", "case", "unanswered, which counts as an error"),
}


class _Sent(Struct):
    """Stored beside the processes' output, so that the next run can read what a killed one had not."""

    repeat: int
    # For each process, the key of each id.
    asked: list[dict[str, str]]
    # By id, the digest of the case's output, as the cases spell it.
    output_digests: dict[str, str] = {}


class Asker:
    """One judge for the length of a session. `ask` may be called again and again, with further questions."""

    def __init__(
        self, session: Session, judge: RunnableJudge, reader: AnswerReader, journals: Path | None = None
    ) -> None:
        self.judge = judge
        self.reader = reader
        # For cases that no message may name or quote.
        self.hides_cases = judge.terms.is_sealed
        self.repeats = 1
        # For a baseline, which must have just the repeats of its record.
        self.fixed_repeats: int | None = None
        self._session = session
        self._faults: dict[Fault, Tally] = {}
        self._count = Count()
        self._first_error = ""
        # Errors of this session are not retried within it.
        self._called: set[tuple[str, int]] = set()
        folder = (journals or session.folder) / run_part(judge.state.fingerprint)
        self.kept = session.on_close.enter_context(closing(KeptAnswers(folder, session.options.writer)))
        self._recover()

    def plan(self, questions: Questions, again: bool = False) -> int:
        """Settles how many repeats every question needs, and returns the number of calls that this takes."""
        begun, finished = self.kept.count_repeats({question.key for question in questions})
        # A repeat that was begun is always finished, so that nobody can stop at a lucky moment.
        self.repeats = self.fixed_repeats or max(self.repeats, begun, finished + 1 if again else 1)
        return sum(len(self._lacking(questions, repeat)) for repeat in range(self.repeats))

    def ask(self, questions: Questions) -> None:
        """Afterwards every question has an answer or an error in `kept`, for each repeat. Otherwise it raises."""
        self._count = Count(planned=min(self.plan(questions), self._session.calls_left))
        self._first_error = ""
        try:
            repeat = 0
            while repeat < self.repeats:
                lacking = self._lacking(questions, repeat)
                allowed = lacking[: self._session.calls_left]
                if allowed:
                    self._call(questions, allowed, repeat)
                if len(allowed) < len(lacking):
                    raise SurroundingsError(
                        f"Stopped at `--max-calls`, with {plural(self.plan(questions), 'call')} to {self.judge.title} "
                        "left. The answers are kept, and the next `evalgate run` goes on from here."
                    )
                repeat += 1
        finally:
            self._session.display.pause()
            self._sum_up()

    def _lacking(self, questions: Questions, repeat: int) -> list[CaseQuestion]:
        """New questions come before those that broke last time, which may well break again."""
        new, broken = self.kept.lacking(self.own_share(questions), repeat)
        return new + [question for question in broken if (question.key, repeat) not in self._called]

    def own_share(self, questions: Questions) -> list[CaseQuestion]:
        """It depends on the question alone, so machines that have kept different answers still agree."""
        if self._session.options.shard is None:
            return list(questions)
        index, shards = self._session.options.shard
        return [question for question in questions if int(question.key, 16) % shards == index - 1]

    def _call(self, questions: Questions, chosen: list[CaseQuestion], repeat: int) -> None:
        jobs = min(self._session.options.jobs, len(chosen))
        shares = [chosen[job::jobs] for job in range(jobs)]
        sent = _Sent(repeat, [{question.id: question.key for question in share} for share in shares])
        sent.output_digests = {question.id: question.output_digest for question in chosen if question.output_digest}
        is_retry = self.kept.has_error(chosen[0].key, repeat)
        watch = EditWatch(self.judge)
        watch.check()
        self._session.calls += len(chosen)
        self.kept.unread_folder.mkdir()
        (self.kept.unread_folder / "sent.json").write_bytes(msgspec.json.encode(sent))
        try:
            with ExitStack() as stack:
                guard = stack.enter_context(closing(Guard(held=[self._session.lock])))
                launch = self.judge.launch(guard.folder)
                workers = []
                for job, share in enumerate(shares):
                    replies = stack.enter_context(closing(self._replies(sent, job)))
                    workers.append(self._start(guard, launch, questions, share, job, replies))
                self._follow(workers, watch, repeat, is_retry)
        except JudgeEditedError:
            shutil.rmtree(self.kept.unread_folder)
            raise
        shutil.rmtree(self.kept.unread_folder)
        self._raise_failure(workers)

    def _output(self, job: int) -> Path:
        return self.kept.unread_folder / f"{job}.jsonl"

    def _replies(self, sent: _Sent, job: int) -> Replies:
        self._output(job).touch()
        return Replies(self._output(job), sent.asked[job], sent.output_digests, self.reader, self._faults)

    def _start(
        self, guard: Guard, launch: Launch, questions: Questions, share: list[CaseQuestion], job: int, replies: Replies
    ) -> Worker:
        with questions.requests.lines_of(share) as requests:
            return Worker(guard, launch, requests, self._output(job), replies)

    def _follow(self, workers: list[Worker], watch: EditWatch, repeat: int, is_retry: bool) -> None:
        start = msgspec.structs.replace(self._count)
        total = sum(len(worker.replies.waiting) for worker in workers)
        while running := [worker for worker in workers if not worker.is_done]:
            if all(worker.replies.is_caught_up for worker in running):
                time.sleep(_POLL_SECONDS)
            for worker in running:
                answered = worker.poll(self._session.options.timeout)
                # After reading and before keeping, so that all that is kept was written before any edit.
                if answered or worker is running[0]:
                    watch.check()
                self._keep(answered, repeat)
            self._count.done = start.done + total - sum(len(worker.replies.waiting) for worker in workers)
            self._session.display.advance(self._count)

            done, errors = self._count.done - start.done, self._count.errors - start.errors
            if errors >= done >= min(_FIRST_CALLS, total):
                is_early = done < total and not is_retry
                if is_early or not self.kept.has_any:
                    message = f"{self._title} broke on its first {plural(done, 'call')}, and was stopped."
                    raise self._failed(message, workers[0])

    def _keep(self, answered: list[tuple[str, list[JudgeAnswer]]], repeat: int) -> None:
        entries = []
        for key, runs in answered:
            answer = runs[0]
            if len(runs) > 1:
                entries += self._votes(key, runs, repeat)
            elif self.judge.terms.task.criteria and self.kept.has_error(key, repeat):
                answer = self.reader.completed(self.kept.rows(key, repeat), answer)
                entries.append((key, repeat, answer))
            else:
                entries.append((key, repeat, answer))
            if answer.error and all(run.error for run in runs):
                self._count.errors += 1
        for key, slot, answer in entries:
            self._count.cost += answer.cost
            if answer.error:
                self._called.add((key, slot))
                self._first_error = self._first_error or answer.error
        self.kept.keep(entries)

    def _votes(self, key: str, runs: list[JudgeAnswer], repeat: int) -> list[tuple[str, int, JudgeAnswer]]:
        """They fill the repeats of their call, and leave the answers that are already there."""
        first = repeat - repeat % len(runs)
        self.repeats = self.fixed_repeats or max(self.repeats, first + len(runs))
        return [(key, slot, answer) for slot, answer in enumerate(runs, first) if not self.kept.has(key, slot)]

    def _recover(self) -> None:
        """Keeps the answers that a judge wrote for a run that was stopped."""
        folder = self.kept.unread_folder
        try:
            sent = msgspec.json.decode((folder / "sent.json").read_bytes(), type=_Sent)
        except (OSError, ValueError):  # no judge was started
            sent = _Sent(0, [])
        for job in range(len(sent.asked)):
            with closing(self._replies(sent, job)) as replies:
                while not replies.is_caught_up:
                    self._keep(replies.read(has_ended=True), sent.repeat)
                self._keep(replies.unfinished_traces(), sent.repeat)
        shutil.rmtree(folder, ignore_errors=True)
        self._faults.clear()
        self._called.clear()

    @property
    def _title(self) -> str:
        return f"{self.judge.title.capitalize()} of {quote(self.judge.terms.name)}"

    @property
    def _way_round(self) -> str:
        if self.judge.commit is None:
            return ""
        terms = self.judge.terms
        if not any(requirement.is_paired for requirement in policy_requirements(terms)):
            return " If it cannot run any more, add `--no-baseline`."
        waive = command("evalgate", "new", terms.name, "--waive", "REASON")
        return f" If it cannot run any more, the rules that compare with it cannot be proven: use {waive}."

    def _raise_failure(self, workers: list[Worker]) -> None:
        failed = next((worker for worker in workers if worker.failure), None)
        if failed is None:
            return
        message = f"{self._title} {failed.failure}."
        if failed.replies.waiting and not self.hides_cases:
            message += f" Its first unanswered case is {quote(next(iter(failed.replies.waiting)))}."
        message += " Finished answers are kept, and the next `evalgate run` goes on from there."
        raise self._failed(message, failed)

    def _failed(self, message: str, worker: Worker) -> JudgeFailedError:
        message, log = message + self._way_round, worker.end_of_log()
        if log and self.hides_cases:
            message += f" The end of its standard error {self._set_aside('stderr', log)}"
            log = []
        return JudgeFailedError(message, log)

    def _set_aside(self, name: str, lines: list[str]) -> str:
        """What a judge says may quote a sealed case, and whoever mends the judge must still be able to read it."""
        file = self.kept.unread_folder.with_suffix(f".{name}")
        write_text(file, "".join(f"{line}\n" for line in lines))
        return f"may quote a sealed case, so it is in {quote(file, 1000)}."

    def _sum_up(self) -> None:
        say, count = self._session.display.say, self._count
        for fault, tally in self._faults.items():
            verb, noun, rest = _FAULTS[fault]
            example = "" if self.hides_cases else f" The first: {quote(tally.first)}."
            say(f"{self._title} {verb} {plural(tally.count, noun)} {rest}.{example}")
        self._faults.clear()
        if count.done:
            spend = f", at a cost of {number(count.cost)}" if count.cost else ""
            say(f"{self._title} took {plural(count.done, 'call')}, with {plural(count.errors, 'error')}{spend}.")
        if self._first_error and self.hides_cases:
            say(f"The next `evalgate run` retries errors. The first {self._set_aside('error', [self._first_error])}")
        elif self._first_error:
            say(f"The next `evalgate run` retries errors. The first: {quote(self._first_error, 300)}")
