"""Populations of judged cases for the pool's benchmarks, and the product's reading of them."""

import csv
import io
from dataclasses import dataclass, field, replace

import numpy as np

from evalgate.evidence.cohort import build_cohort
from evalgate.evidence.sources import Sources
from evalgate.evidence.table_cache import TableCache
from evalgate.model.comparison import Arm, Comparison
from evalgate.model.config import Origin, Record, Terms
from evalgate.model.policy import Policy, Rules
from evalgate.model.source import Source
from evalgate.model.task import Task

VERDICTS = ("pass", "fail")


@dataclass
class Traffic:
    """Answers are indexed by case and run. They are positions in `words`, and known even where the judge broke."""

    units: np.ndarray
    references: np.ndarray
    answers: dict
    words: tuple = VERDICTS
    broke: dict = field(default_factory=dict)
    in_slice: np.ndarray | None = None
    run_column: str = "repeat"

    def draw(self, chance, units):
        """The cases of that many units, drawn with replacement, and their new unit numbers."""
        sizes = np.bincount(self.units)
        picks = chance.integers(len(sizes), size=units)
        starts, drawn = (np.cumsum(sizes) - sizes)[picks], sizes[picks]
        numbers = np.repeat(np.arange(units), drawn)
        return starts[numbers] + np.arange(len(numbers)) - (np.cumsum(drawn) - drawn)[numbers], numbers

    def sample(self, chance, units):
        cases, numbers = self.draw(chance, units)
        answers = {role: answers[cases] for role, answers in self.answers.items()}
        broke = {role: broke[cases] for role, broke in self.broke.items()}
        return replace(self, units=numbers, references=self.references[cases], answers=answers, broke=broke)

    def loss(self, metric, unit_weight=None):
        """The candidate's true loss, worked out apart from the product."""
        wanted = {"recall": 1, "false_block": 0}.get(metric)
        counts = np.ones(len(self.units), bool) if wanted is None else self.references == wanted
        if self.in_slice is not None:
            counts &= self.in_slice
        wrong = {role: (answers != self.references[:, None]).mean(axis=1) for role, answers in self.answers.items()}
        sizes = np.bincount(self.units, counts)[self.units][counts]
        weights = np.minimum(1, unit_weight / sizes) if unit_weight else None
        return float(np.average((wrong["candidate"] - wrong["baseline"])[counts], weights=weights))

    @property
    def disagreement(self):
        return float((self.answers["candidate"] != self.answers["baseline"]).any(axis=1).mean())

    def case_lines(self, prefix, labelled=True):
        lines = []
        for case, (unit, reference) in enumerate(zip(self.units.tolist(), self.references.tolist(), strict=True)):
            lines.append(f"{prefix}{case},{prefix}g{unit},{self.words[reference] if labelled else ''}\n")
        return "".join(lines)

    def result_lines(self, prefix, role, cases=None):
        cases = np.arange(len(self.units)) if cases is None else cases
        words = np.array(self.words)[self.answers[role][cases]]
        if role in self.broke:
            words = np.where(self.broke[role][cases], "error", words)
        lines = []
        for case, runs in zip(cases.tolist(), words.tolist(), strict=True):
            lines += [f"{prefix}{case},{run},{word}\n" for run, word in enumerate(runs)]
        return "".join(lines)

    def cases_source(self, name, prefix, labelled=True):
        return source(name, "id,group,reference\n" + self.case_lines(prefix, labelled))

    def results_source(self, role, lines):
        return source(f"{role}.csv", f"id,{self.run_column},verdict\n{lines}")

    def terms(self, metric, margin, unit_weight=None):
        rules = Rules(max_regression=margin) if margin >= 0 else Rules(min_improvement=-margin)
        task = Task("cases.csv", "p", pool="pool.csv", kind="verdict" if self.words == VERDICTS else "label")
        policy = Policy({metric: rules}, max_unit_weight=unit_weight)
        return Terms("t", task, policy, Origin("evalgate.yaml"), Origin("p.yaml"))

    def cohort(self, terms):
        """As the product reads it, and for each of these cases its place there."""
        arms = {role: self.results_source(role, self.result_lines("c", role)) for role in self.answers}
        cohort = build_cohort(TableCache(), Sources(self.cases_source("cases.csv", "c"), arms), terms, RECORD)
        return cohort, np.argsort(cohort.rows)


RECORD = Record(
    "c", Comparison("t", Arm(path="candidate.csv", fingerprint="v1.ab"), Arm(path="baseline.csv")), Origin("c")
)


def source(name, text):
    content = text.encode()
    return Source(name, f"{name} {hash(content)}", len(content), lambda: io.BytesIO(content))


def synthetic(chance, broken, fixed, *, sizes=(1,), classes=2, runs=1, units=30_000):
    """The baseline is right on 85%. The candidate is newly wrong on `broken` of all cases, and newly right on `fixed`.

    Half of a unit's cases share one draw, so that its mistakes come together.
    """
    numbers = np.repeat(np.arange(units), chance.choice(sizes, units))

    def draws(count):
        shared = chance.random(units)[numbers, None]
        return np.where(chance.random((len(numbers), count)) < 0.5, shared, chance.random((len(numbers), count)))

    references = (draws(1)[:, 0] < 0.4).astype(int) if classes == 2 else chance.integers(classes, size=len(numbers))
    wrong = (references[:, None] + chance.integers(1, classes, (len(numbers), runs))) % classes
    luck = draws(runs)
    is_wrong = {"baseline": luck < 0.15, "candidate": (luck >= fixed) & (luck < 0.15 + broken)}
    answers = {role: np.where(is_wrong[role], wrong, references[:, None]) for role in ("candidate", "baseline")}
    return Traffic(numbers, references, answers, VERDICTS if classes == 2 else tuple("abcdefgh"[:classes]))


def near_copy(chance, traffic, disagreement):
    """An equal judge: it undoes as many of the baseline's right answers as of its wrong ones, for each label."""
    baseline = traffic.answers["baseline"]
    flips = np.zeros(len(baseline), bool)
    for reference in (0, 1):
        has_it = traffic.references == reference
        is_right = baseline[:, 0] == reference
        wrong_ones = (has_it & ~is_right).sum() / (baseline[:, 0] != traffic.references).sum()
        count = round(disagreement / 2 * len(baseline) * wrong_ones)
        for kind in (is_right, ~is_right):
            flips[chance.choice(np.flatnonzero(has_it & kind), count, replace=False)] = True
    answers = {"candidate": np.where(flips[:, None], 1 - baseline, baseline), "baseline": baseline}
    return replace(traffic, answers=answers, broke={})


def published(folder, candidate, baseline):
    """One of the public sets, with two of its judges. An answer that did not parse counts as an error."""

    def rows(name):
        with (folder / name).open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    cases = sorted(rows("cases.csv"), key=lambda row: row["group"])
    words = VERDICTS if cases[0]["label"] in VERDICTS else ("1", "2")
    answers, broke = {}, {}
    for role, judge in (("candidate", candidate), ("baseline", baseline)):
        given = {}
        for row in rows(f"runs/{judge}.csv"):
            given.setdefault(row["case_id"], []).append(row["verdict"])
        table = np.array([given[case["case_id"]] for case in cases])
        answers[role], broke[role] = (table == words[1]).astype(int), ~np.isin(table, words)
    units = np.unique([case["group"] for case in cases], return_inverse=True)[1]
    references = np.array([words.index(case["label"]) for case in cases])
    return Traffic(units, references, answers, words, broke, run_column="repeat" if words == VERDICTS else "order")
