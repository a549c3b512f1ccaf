import random
from datetime import date, timedelta

import pytest
from in_memory import as_json

from evalgate.audit.run import audit_project
from evalgate.records.active import active_fingerprint

AS_OF = date(2027, 1, 1)
MODEL = "gpt-4o-2024-08-06"


def days_ago(days):
    return str(AS_OF - timedelta(days))


class Judged:
    """A healthy, synthetic judge of scores. A test spoils one thing before it audits."""

    def __init__(self, repo):
        chance = random.Random(1)
        self.repo = repo
        self.cases = [
            {
                "id": f"case-{index:03}",
                "reference": 1 + index % 5,
                "feature": ["refunds", "exports"][index % 2],
                "guideline_version": 3,
                "labelled_at": days_ago(index % 80),
                "output_length": chance.randrange(50, 900),
            }
            for index in range(300)
        ]
        self.answer(lambda case: case["reference"] + chance.uniform(-0.4, 0.4))
        self.history = [
            {"date": days_ago(7 * week), "eval_score": 3 + week % 2 / 50, "human_score": 3.1} for week in range(13)
        ]
        self.settings = {
            "application_model": "claude-3-5-sonnet-20241022",
            "features": ["refunds", "exports"],
            "guideline_version": 3,
            "history": "history.csv",
        }
        self.task = {
            "kind": "score",
            "scale": [1, 5],
            "cases": "cases.csv",
            "policy": "quality",
            "labelled_by": "human",
            "judge": {"files": ["prompt.md"], "model": MODEL},
            "audit": self.settings,
        }
        self.policy = {"requirements": {"absolute_error": {"ceiling": 2.5}}}
        self.comparison = {}
        self.is_saved = False

    def answer(self, score):
        self.results = [{"id": case["id"], "score": round(min(max(score(case), 1), 5), 3)} for case in self.cases]

    def as_words(self, kind, reference, answer):
        del self.task["scale"]
        self.task["kind"] = kind
        self.policy["requirements"] = {"accuracy": {"floor": 0.1}}
        self.history = [row | {"eval_score": row["eval_score"] / 5, "human_score": 0.6} for row in self.history]
        for index, case in enumerate(self.cases):
            case["reference"] = reference(index)
        self.results = [{"id": case["id"], kind: answer(index)} for index, case in enumerate(self.cases)]

    def write_settings(self):
        self.repo.write("evalgate.yaml", {"version": 1, "tasks": {"quality": self.task}})

    def save(self):
        self.is_saved = True
        self.write_settings()
        self.repo.write("prompt.md", "Rate the reply.")
        self.repo.write("policies/quality.yaml", self.policy)
        self.repo.write("cases.csv", self.cases)
        self.repo.write("results.csv", self.results)
        if self.history is not None:
            self.repo.write(self.settings.get("history", "history.csv"), self.history)
        if self.comparison is not None:
            candidate = {"path": "results.csv"}
            if "judge" in self.task:
                candidate["fingerprint"] = self.fingerprint()
            self.repo.write("comparisons/first.yaml", {"task": "quality", "candidate": candidate} | self.comparison)
        return self

    def fingerprint(self):
        return self.repo.run("fingerprint", "quality").out.strip()

    def run(self, *arguments):
        if not self.is_saved:
            self.save()
        return self.repo.run(*arguments)

    def report(self, *arguments):
        result = self.run("audit", "--as-of", AS_OF, "--format", "json", *arguments)
        assert result.status == result.json["exit_code"], result.text
        return result.json

    def checks(self, *arguments):
        report = self.report(*arguments)
        assert not report["findings"]
        return {check["code"]: check for check in report["checks"]}

    def only_finding(self, code, severity="medium"):
        report = self.report()
        found = [check for check in report["checks"] if check["status"] == "finding"]
        assert [(check["code"], check["severity"]) for check in found] == [(code, severity)]
        assert report["exit_code"] == (severity == "high")
        assert found[0]["action"]
        return found[0]

    def refusal(self, *arguments):
        report = self.report(*arguments)
        assert (report["exit_code"], report["checks"]) == (2, [])
        return report["findings"][0]


class JudgedInMemory(Judged):
    """For the rules of the checks. It runs no command."""

    def fingerprint(self):
        return active_fingerprint(self.repo.load(), "quality")

    def report(self):
        if not self.is_saved:
            self.save()
        return as_json(audit_project(self.repo.load().valid(), (), AS_OF))


@pytest.fixture
def judged(repo):
    return Judged(repo)


@pytest.fixture
def judge(memory):
    return JudgedInMemory(memory)
