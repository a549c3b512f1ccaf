"""A team that starts with `init --pool`, and lets `run` take its judges into the pool. It uses the example."""

import re
import runpy
import shlex
import shutil
import sys

import pytest
import yaml
from pooled import CASES, POOL, old_judge, results, texts, truth
from support import PROJECT, Repo


def test_from_init_to_a_settled_close_call(tmp_path, monkeypatch):
    shop = Repo.create(tmp_path / "shop")
    shutil.copytree(PROJECT / "judges/refusal", shop.path / "judge", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("cases.csv", "pool.csv"):
        shutil.copy(PROJECT / "evidence/refusal" / name, shop.path)
    start = ["--judge", "judge", "--run", f"{shlex.quote(sys.executable)} -S judge/judge.py"]
    started = shop.run("init", "--task", "t", "--cases", "cases.csv", "--pool", "pool.csv", *start)
    assert "With the pool, the gate catches" in " ".join(started.out.split()), started.text
    rules = yaml.safe_load(shop.read("policies/t.yaml"))["requirements"]
    planned = {rule["metric"]: rule for rule in shop.run("plan", "t", "--format", "json").json["on_pool"]}
    assert rules["false_block"]["max_regression"] == "5%"
    assert planned["false_block"]["costs"][1]["labels"] < 100 < planned["false_block"]["costs"][-1]["labels"]

    shop.write("policies/t.yaml", {"requirements": {"accuracy": {"floor": 0.9, "max_regression": 0.015}}})
    shop.commit()
    shop.git("switch", "-qc", "smaller")
    shop.edit("evalgate.yaml", "# model: its name, with the version", "model: vendor-small-2026-05-01")
    first = shop.run("run", "--format", "json")
    (comparison,) = first.json["comparisons"]
    assert (first.status, comparison["pool_need"]["step"]) == (3, "label")
    assert comparison["pool"]["answered"] < comparison["pool"]["cases"]
    assert not re.search(r"\bp\d{4}\b", first.text)

    monkeypatch.syspath_prepend(PROJECT / "scripts")
    assert shop.run("label", "--export", tmp_path / "sheet.csv", "--count", 45).status == 0
    runpy.run_path(str(PROJECT / "scripts/label_example.py"))["main"](tmp_path / "sheet.csv")
    assert shop.run("label", "--import", tmp_path / "sheet.csv").status == 0
    second = shop.run("run", "--max-calls", 0, "--format", "json")
    rule = second.json["comparisons"][0]["requirements"][1]
    assert (second.status, rule["settled_by"], rule["pool"]["labels"]) == (0, "pool", 39)
    shop.commit()
    shop.git("switch", "-q", "main")
    assert shop.check("--base", "main", "--rev", "smaller")["decision"] == "accepted"


@pytest.mark.parametrize("pool", [[], ["--pool", "pool.csv"]])
def test_init_calls_the_labels_too_few_only_if_the_pool_cannot_make_up_for_them(repo, pool):
    repo.write("cases.csv", [texts(name) | {"reference": truth(name)} for name in CASES[:90]])
    repo.write("results.csv", results(old_judge, CASES[:90], "because"))
    repo.write("pool.csv", [texts(name) for name in POOL])
    result = repo.run(
        "init", "--task", "t", "--cases", "cases.csv", "--candidate", "results.csv", "--model", "m1", *pool
    )
    margin = yaml.safe_load(repo.read("policies/t.yaml"))["requirements"]["recall"]["max_regression"]
    assert (int(margin.removesuffix("%")) < 20) == bool(pool)
    assert ("a loss of 20 points in `recall`" in " ".join(result.out.split())) != bool(pool)


def test_new_thresholds_go_on_from_the_pool_rows_on_record(repo):
    judge = "import json, sys\nfor case in map(json.loads, sys.stdin):\n"
    judge += "    print(json.dumps({'id': case['id'], 'score': 0.1 if int(case['id'][1:]) % 3 == 0 else 0.9}))\n"
    repo.write("judge.py", judge)
    repo.write("cases.csv", [texts(name) | {"reference": truth(name)} for name in CASES[:30]])
    repo.write("pool.csv", [texts(name) for name in POOL[:900]])

    def change(branch, margin, **keys):
        """Returns the pool cases that it took."""
        repo.git("switch", "-qC", branch)
        keys = {"files": ["judge.py"], "run": f"{shlex.quote(sys.executable)} -S judge.py", **keys}
        task = {"cases": "cases.csv", "pool": "pool.csv", "policy": "p", "scale": [0, 1], "judge": keys}
        repo.write("evalgate.yaml", {"version": 1, "tasks": {"t": task}})
        repo.write("policies/p.yaml", {"requirements": {"accuracy": {"floor": 0.6, "max_regression": margin}}})
        result = repo.run("run", "--format", "json")
        assert result.status == 0, result.text
        repo.commit()
        repo.git("update-ref", "refs/heads/main", "HEAD")
        return (result.json["comparisons"][0]["pool"] or {}).get("answered")

    change("main", 0.05, thresholds={"fail_below": 0.5, "pass_from": 0.5})
    first = change("one", 0.05, thresholds={"fail_below": 0.6, "pass_from": 0.6})
    assert 0 < first < change("two", 0.01, thresholds={"fail_below": 0.7, "pass_from": 0.7})
