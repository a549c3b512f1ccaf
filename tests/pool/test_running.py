"""A team that starts with `init --pool`, and lets `run` take its judges into the pool. It uses the example."""

import re
import runpy
import shlex
import shutil
import sys

import yaml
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
    assert rules["false_block"]["max_regression"] == "3%"
    assert planned["false_block"]["costs"][0]["labels"] < 100 < planned["false_block"]["costs"][-1]["labels"]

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
    assert shop.clone(tmp_path / "clone").check("--base", "origin/main")["decision"] == "accepted"
