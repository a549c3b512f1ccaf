"""Projects with criteria, a pool, texts, many tasks or many earlier judges, and the jobs that time them."""

import numpy as np
import pool_speed
from criteria import CRITERIA, write_table
from timing import evalgate
from workload import POLICY, Workload, commit, git, write


def jobs(folder, size):
    texts = Workload(size, text_bytes=2048).project(folder / "texts")
    pool = _with_pool(folder / "pool", size)
    return {
        "`check --format html`, 2 KB of text a case": evalgate(texts, "check", "--format", "html"),
        "`check`, ten criteria for each case": evalgate(_with_criteria(folder / "criteria", size), "check"),
        "`check`, 200 labels and a pool of this size": evalgate(pool, "check", statuses=(3,)),
        "`label --export`, from that pool": evalgate(pool, "label", "--export", folder / "sheet.csv"),
    }


def _with_criteria(folder, traces):
    chance = np.random.default_rng(traces)
    truth = chance.random((traces, len(CRITERIA))) < 0.3
    write(folder, "prompt.md", "The first prompt")
    write_table(folder, "cases", "human", truth)
    write_table(folder, "today", "judge", truth ^ (chance.random(truth.shape) < 0.05))
    git(folder, "init", "-qb", "main")
    evalgate(folder, "init", "--task=t", "--cases=cases.csv", "--candidate=today.csv", "--judge=prompt.md").run()
    commit(folder)
    return folder


def _with_pool(folder, count):
    """Both judges have answered the whole pool."""
    write(folder, "evalgate.yaml", pool_speed.SETTINGS % ", pool: pool.csv")
    write(folder, "policies/p.yaml", pool_speed.POLICY)
    write(folder, "comparisons/c.yaml", pool_speed.COMPARISON)
    pool_speed.write_cases(folder / "cases.csv", "c", 200)
    pool_speed.write_cases(folder / "pool.csv", "p", count)
    names = [f"c{number}" for number in range(200)] + [f"p{number}" for number in range(count)]
    pool_speed.write_results(folder, names)
    evalgate(folder, "pin").run()
    return folder


def _record(task, path, blob, number, cases_blob):
    candidate = {"path": path, "blob": blob, "fingerprint": f"v1.{number:020x}"}
    return {"task": task, "candidate": candidate, "cases": {"blob": cases_blob}}


def store_earlier_judges(folder, workload, count):
    """Each has results of its own on all the cases, which a new judge's must be told apart from."""
    chance = np.random.default_rng(count)
    ids = list(map(workload.id, range(workload.count)))
    cases_blob = git(folder, "rev-parse", "HEAD:cases.jsonl")
    for number in range(count):
        path, fails = f"runs/{number}.csv", workload.fails ^ (chance.random(workload.count) < 0.06)
        rows = (f"{name},{'fail' if failed else 'pass'}\n" for name, failed in zip(ids, fails.tolist(), strict=True))
        write(folder, path, "id,verdict\n" + "".join(rows))
        blob = git(folder, "hash-object", path)
        write(folder, f"comparisons/old-{number}.yaml", _record("t", path, blob, number, cases_blob))
    commit(folder)


def unrelated_change(folder, count):
    """Each task has its own cases, prompt and record, and the change touches none of them."""
    tasks = {}
    for number in range(count):
        name = f"t{number}"
        tasks[name] = {"cases": f"cases/{name}.csv", "policy": "p", "judge": {"files": [f"prompts/{name}.md"]}}
        write(folder, f"cases/{name}.csv", f"id,reference\n{number},pass\n")
        write(folder, f"prompts/{name}.md", f"Prompt {number}")
        write(folder, f"comparisons/{name}.yaml", _record(name, f"runs/{name}.csv", f"{number:040x}", number, "b" * 40))
    write(folder, "evalgate.yaml", {"version": 1, "tasks": tasks})
    write(folder, "policies/p.yaml", POLICY)
    git(folder, "init", "-qb", "main")
    commit(folder)
    git(folder, "checkout", "-qb", "change")
    write(folder, "notes.md", "No judge is touched.")
    commit(folder)
    return evalgate(folder, "check", "--base", "main")
