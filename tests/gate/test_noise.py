"""The margins of the first policy, against reruns that are really played."""

import numpy as np
import pytest
from msgspec import structs
from scenario import judged, make_cases, with_column

from evalgate.evidence.cohort import build_cohort
from evalgate.evidence.sources import Sources
from evalgate.evidence.table_cache import TableCache
from evalgate.gate.measurer import Measurer
from evalgate.gate.slices import CaseSlice
from evalgate.init.policy import _limits_of_one, find_limits
from evalgate.model.comparison import Arm, Comparison
from evalgate.model.config import Origin, Record, Terms
from evalgate.model.policy import Policy
from evalgate.model.source import file_source
from evalgate.model.task import Task


def cohort_of(repo, labels, group_size):
    cases = with_column(make_cases(labels // 2, labels // 2), "group", lambda index: index // group_size)
    repo.write("cases.csv", cases)
    repo.write("new.csv", judged(cases, missed=round(0.18 * labels), blocked=round(0.03 * labels)))
    sources = Sources(file_source(repo.path / "cases.csv"), {"candidate": file_source(repo.path / "new.csv")})
    terms = Terms("t", Task(cases="cases.csv", policy="p"), Policy(), Origin(""), Origin(""))
    return build_cohort(TableCache(), sources, terms, Record("c", Comparison("t", Arm()), Origin("")))


def share_that_passes(cohort, limits, flips, reruns=150):
    today, everything = cohort.arms["candidate"], CaseSlice((), np.arange(len(cohort.cases)))
    chance, passed = np.random.default_rng(1), 0
    for _ in range(reruns):
        outcomes = np.where(chance.random(today.outcomes.shape) < flips, 1 - today.outcomes, today.outcomes)
        pair = structs.replace(cohort, arms={"candidate": structs.replace(today, outcomes=outcomes), "baseline": today})
        losses = []
        for limit in limits:
            tails = Measurer(limit.metric, pair, None).change(everything).tails
            losses.append((tails.lower if limit.metric.higher_is_better else tails.upper).is_below(limit.margin, 0.05))
        passed += all(losses)
    return passed / reruns


@pytest.mark.parametrize(("labels", "group_size"), [(100, 1), (500, 1), (600, 3)])
def test_nine_reruns_in_ten_meet_all_the_margins_and_few_meet_much_tighter_ones(repo, labels, group_size):
    cohort = cohort_of(repo, labels, group_size)
    paired = [limit for limit in find_limits(cohort, is_fitted=False).chosen if limit.margin]
    assert [limit.margin < 0.2 for limit in paired] == [True, True]
    assert share_that_passes(cohort, paired, 0.03) >= 0.9
    assert share_that_passes(cohort, [structs.replace(item, margin=item.margin * 0.7) for item in paired], 0.03) < 0.8


def test_more_criteria_widen_each_ones_margins(repo):
    cohort = cohort_of(repo, 500, 1)
    alone, among_ten = (_limits_of_one(cohort, False, None, criteria).chosen for criteria in (1, 10))
    assert among_ten[0].margin > alone[0].margin
    assert share_that_passes(cohort, [limit for limit in among_ten if limit.margin], 0.03) >= 0.98
