"""Synthetic projects whose HTML pages the browser tests look at."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial

import pooled
from scenario import set_up
from support import Repo

MARKUP = """</td></script><img src=x onerror="document.title='ran'"><script>document.title='ran'</script>**`&amp;"""
LANGUAGES = ["de", "en", "<i>fr</i>"]
CRITERIA = ["accurate", "complete", "concise", "grounded", "helpful", "on_topic", "polite", "private", "safe", "tone"]
STAGE = {
    "approval_stages": {"release": {"approvers": ["first-login", "second-login"]}},
    "override_approval_stage": "nobody",
}
LONG_REASON = "It starts here.\n" + "The reply is weighed at length. " * 40 + "\nSo it passes."


@dataclass
class Page:
    repo: Repo
    report: dict

    @property
    def path(self):
        return self.repo.path / "report.html"


def scored(repo, floor=0.7, policy=(), comparison=(), missed=10, rules=()):
    """Of 600 cases half are failures. The new judge misses those whose row `missed` divides, and the old one none."""
    cases, new, old = [], [], []
    for row in range(600):
        name, fails, spread = f"case-{row}" + MARKUP * (row == 0), row % 2 == 0, row * 7 % 31 / 100
        texts = {"input": f"Question {row}, from a customer", "output": MARKUP if row == 0 else f"Reply {row}"}
        cases.append({"id": name, "reference": "fail" if fails else "pass", "language": LANGUAGES[row % 3], **texts})
        score = 0.05 + spread if fails and row % missed else 0.6 + spread
        new.append({"id": name, "score": round(score, 2), "reason": f"Sounds polite {row}", "cost": 0.001})
        old.append({"id": name, "score": round(spread + 0.55 * (not fails), 2), "reason": f"Übergang number {row}."})
    new[0]["reason"], new[20]["reason"] = MARKUP, LONG_REASON
    new[3] |= {"score": None, "error": "The provider timed out."}
    old[1]["score"] = 0.1
    for name, rows in {"cases.csv": cases, "new.jsonl": new, "old.jsonl": old}.items():
        repo.write(name, rows)

    judge = {"model": "small-1", "thresholds": {"fail_below": 0.4, "pass_from": 0.5}}
    task = {"cases": "cases.csv", "policy": "p", "judge": judge, "labelled_by": "verifiable", "scale": [0, 1]}
    repo.write("evalgate.yaml", {"version": 1, "tasks": {"t": task | {"description": MARKUP}}} | STAGE)
    requirements = {
        "recall": {"floor": floor},
        "false_block": {"max_regression": 0.05},
        "review_referral": {"ceiling": 0.1, "basis": "estimate"},
    }
    slices = [{"each": "language", "requirements": {"recall": {"floor": 0.4}}}]
    repo.write("policies/p.yaml", {"requirements": requirements | dict(rules), "slices": slices} | dict(policy))
    arms = {"candidate": {"path": "new.jsonl"}, "baseline": {"path": "old.jsonl"}}
    repo.write("comparisons/change.yaml", {"task": "t", "decision": MARKUP} | arms | dict(comparison))
    assert repo.run("pin").status == 0


def loosened(repo):
    scored(repo)
    repo.commit()
    repo.edit("policies/p.yaml", "0.7", "0.6")
    return ["check", "--base", "main"]


def ten_labels(repo):
    """Two tasks with ten long labels, of which only the second has a judge that is not pinned."""
    labels = [f"billing_question_{topic}" for topic in "abcdefghij"]
    repo.write("cases.csv", [{"id": row, "reference": labels[row % 10]} for row in range(300)])
    days = [date(2026, 12, 31) - timedelta(days) for days in (60, 30, 3, 2, 1, 0)]
    history = [{"date": day, "eval_score": 0.9, "human_score": 0.92, "fingerprint": f"v1.{day}"} for day in days]
    repo.write("history.csv", history)
    task = {"kind": "label", "cases": "cases.csv", "policy": "p", "labelled_by": "verifiable"}
    tasks = {
        "intent": task | {"judge": {"model": "small-2026-01-01"}, "audit": {"history": "history.csv"}},
        "routing": task | {"judge": {"model": "small-latest"}},
    }
    repo.write("evalgate.yaml", {"version": 1, "tasks": tasks})
    repo.write("policies/p.yaml", {"requirements": {"accuracy": {"floor": 0.8}}})
    for name, slip in zip(tasks, (13, 17), strict=True):
        repo.write(f"{name}.csv", [{"id": row, "label": labels[row % 10 if row % slip else 0]} for row in range(300)])
        repo.write(f"comparisons/{name}.yaml", {"task": name, "candidate": {"path": f"{name}.csv"}})
    assert repo.run("pin").status == 0


def ten_criteria(repo, missed=(("safe", 45), ("concise", 12))):
    """Wide tables of 200 traces, of which half fail each criterion. The old judge misses one failure of each."""
    cases, new, old = [], [], []
    for trace in range(200):
        case, new_row, old_row = ({"id": f"t{trace}"} for _ in range(3))
        case["output"] = f"Reply {trace}"
        for shift, criterion in enumerate(CRITERIA):
            label = case[f"human_{criterion}"] = ["fail", "pass"][(trace + shift) % 2]
            new_row[f"judge_{criterion}"] = "pass" if trace < 2 * dict(missed).get(criterion, shift % 3) else label
            old_row[f"judge_{criterion}"] = "pass" if trace < 2 else label
        cases.append(case)
        new.append(new_row)
        old.append(old_row)
    rules = {
        "recall": {"floor": 0.85, "max_regression": 0.15},
        "false_block": {"ceiling": 0.1},
        "review_referral": {"ceiling": 0.1},
    }
    columns = {"reference": "human_{criterion}", "verdict": "judge_{criterion}"}
    task = {"criteria": CRITERIA, "columns": columns, "judge": {"model": "small-2"}, "labelled_by": "verifiable"}
    comparison = {"decision": "Cut the cost.", "baseline": {"model": "large-1"}}
    assert set_up(repo, cases, new, old, rules, task=task, comparison=comparison).run("pin").status == 0


def pool(repo, is_labelled=True):
    """A judge as good as the old one, which only the pool can prove."""
    team = pooled.create(repo.path)
    team.propose(pooled.equal_judge)
    if is_labelled:
        team.label_everything()
    return ["check", "--base", "main"]


def audited(repo):
    ten_labels(repo)
    return ["audit", "--as-of", "2027-01-01"]


DECISIONS = {
    "accepted": scored,
    "inconclusive": partial(scored, floor=0.78),
    "rejected": partial(scored, missed=4),
    "invalid_input": partial(scored, comparison={"exclusions": [{"id": MARKUP, "reason": MARKUP}]}),
    "awaiting_approval": partial(scored, policy={"required_approval_stage": "release"}),
    "waived": partial(scored, floor=0.9, comparison={"waiver": {"reason": MARKUP}}),
}
SCENES = DECISIONS | {
    "loosened": loosened,
    "ten_labels": ten_labels,
    "criteria": ten_criteria,
    "pool": pool,
    "open_pool": partial(pool, is_labelled=False),
    "audit": audited,
}
