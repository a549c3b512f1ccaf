"""`record` for a task with criteria."""

import pytest
from scenario import set_up

TASK = {
    "criteria": ["safe", "polite"],
    "columns": {"reference": "human_{criterion}", "verdict": "judge_{criterion}"},
    "judge": {"model": "m"},
    "audit": {"history": "history.csv"},
}


def word(passes):
    return "pass" if passes else "fail"


@pytest.mark.parametrize("options", [(), ("--results", "new.csv")])
def test_the_row_is_the_mean_over_every_labelled_and_answered_criterion(repo, options):
    # 100 traces have a label for `safe`, of which 50 pass, and 40 have one for `polite`, of which 30 pass.
    cases = [{"id": n, "human_safe": word(n % 2), "human_polite": word(n % 4) if n < 40 else ""} for n in range(100)]
    # The judge passes all for `polite`, but breaks on the first four, of which people passed three.
    rows = [{"id": n, "judge_safe": word(n % 2), "judge_polite": "pass" if n >= 4 else ""} for n in range(100)]
    set_up(repo, cases, rows, task=TASK).run("pin")
    result = repo.run("record", "t", "--date", "2026-01-05", *options)
    assert result.status == 0, result.text
    _, judge, people, count, *_ = repo.read("history.csv").splitlines()[1].split(",")
    assert (float(judge), float(people), int(count)) == pytest.approx((86 / 136, 77 / 136, 136), abs=1e-6)
