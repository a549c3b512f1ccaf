"""Sealing happens where evidence is read, so that no caller has to remember it."""

import pytest
from scenario import judged, make_cases, set_up, with_column

from evalgate.config.workspace import open_workspace
from evalgate.evidence.cohort import build_cohort
from evalgate.evidence.table_cache import TableCache
from evalgate.gate.changes import describe_changes
from evalgate.gate.figures import describe_arm
from evalgate.model.findings import InvalidInputError
from evalgate.records.resolve import resolve_sources

SEALED = {"holdout": {"max_looks": 3}}
CASES = make_cases(20, 20)


def cohort_of(repo):
    with open_workspace(repo.path) as workspace:
        project = workspace.load()
        terms, record = project.terms("t"), project.record("c")
        return build_cohort(TableCache(), resolve_sources(project.folder, terms, record), terms, record)


@pytest.mark.parametrize(
    "keys",
    [
        {"cases": [*CASES, CASES[0]], "candidate": judged(CASES)},
        {"cases": CASES, "candidate": judged(CASES)[1:]},
        {"cases": CASES, "candidate": with_column(judged(CASES), "verdict", lambda _: "secret")},
        {"cases": CASES, "candidate": [{"secret": case["id"]} for case in CASES]},
        {"cases": CASES, "comparison": {"exclusions": [{"id": "secret", "reason": "broken"}]}},
    ],
)
@pytest.mark.parametrize("policy", [SEALED, {}])
def test_faulty_rows_are_quoted_only_without_a_seal(repo, keys, policy):
    with pytest.raises(InvalidInputError) as raised:
        cohort_of(set_up(repo, policy=policy, **keys))
    examples = [example for item in raised.value.findings for example in item.examples]
    assert examples
    assert any(example.id or example.value for example in examples) == (not policy)


@pytest.mark.parametrize(("phase", "is_shown"), [("qualification", False), ("development", True)])
def test_only_the_holdout_withholds_its_cases_and_its_curve(repo, phase, is_shown):
    cases = with_column(CASES, "partition", lambda index: ["holdout", "development"][index % 2])
    results = with_column(judged(cases, missed=4), "score", lambda index: index / 40)
    set_up(repo, cases, results, policy=SEALED, task={"scale": [0, 1]}, comparison={"phase": phase})
    cohort = cohort_of(repo)
    changes = describe_changes(cohort)
    assert changes.counts["wrong"] == 2
    assert bool(changes.cases) == is_shown
    assert bool(describe_arm(cohort.arms["candidate"], cohort).trade_off) == is_shown
