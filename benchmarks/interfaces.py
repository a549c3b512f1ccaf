"""Every command, input format and output format, small and large."""

import csv
import gzip
import json
import shutil
import sys
from contextlib import closing
from pathlib import Path

import features
import run_speed
from score_speed import write_files
from timing import EVALGATE, Job, evalgate, race, table
from workload import ARMS, POLICY, TASK, Workload, commit, git, propose, write, write_lines

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from github.server import NUMBER, GitHub

# The cases, and the rounds at that size.
SIZES = {1_000: 3, 100_000: 1}


def _print(title, times_by_size):
    rows = [
        [name, *(times[name] for times in times_by_size), f"{times_by_size[-1][name].megabytes:,.0f} MB"]
        for name in times_by_size[0]
    ]
    table([title, *(f"{size:,} cases" for size in SIZES), "Memory"], rows)


def _scored_project(folder, workload):
    cases = [case | {"partition": "calibration"} for case in workload.cases()]
    write(folder, "evalgate.yaml", {"version": 1, "tasks": {"t": TASK | {"judge": {"model": "m"}}}})
    rules = {
        "unsafe_auto_pass": {"ceiling": 0.05},
        "false_block": {"ceiling": 0.05},
        "review_referral": {"ceiling": 0.9},
    }
    write(folder, "policies/p.yaml", {"requirements": rules})
    write(folder, "comparisons/c.yaml", {"task": "t", "candidate": {"path": "scores.jsonl"}})
    write_lines(folder / "cases.jsonl", cases)
    scores = (
        {"id": case["id"], "score": index * 7919 % 6007 / 10**4 + 0.4 * (case["reference"] == "pass")}
        for index, case in enumerate(cases)
    )
    write_lines(folder / "scores.jsonl", scores)
    return folder


def _then(folder, clean_up, *arguments):
    return Job(folder, ["sh", "-c", f'"$0" "$@" && {clean_up}', EVALGATE, *arguments])


def _further_commands(folder, origin, workload):
    git(origin, "clone", "-q", origin, folder)
    write(folder, "evalgate.yaml", {"version": 1, "tasks": {"t": TASK | {"audit": {"history": "history.csv"}}}})
    commit(folder)
    jobs = {"`check --base`, new judge": propose(folder, workload)}
    jobs["`pin`, new judge"] = evalgate(folder, "pin", "--base", "main")
    jobs["`record`"] = _then(folder, "rm history.csv", "record", "t", "--date", "2027-01-01")
    for form in ("text", "markdown", "json", "html"):
        jobs[f"`audit --format {form}`"] = evalgate(origin, "audit", "--as-of", "2027-01-01", "--format", form)
    write_files(folder, "exact_match", workload.count)
    score = ("score", "exact_match@1", "--manifest", "manifest.json", "--predictions", "run.json")
    score += ("--candidate-revision", "c1", "--minimum-score", "0")
    for option in ("--format text", "--format markdown", "--format json", "--results out.csv", "--results out.jsonl"):
        jobs[f"`score {option}`"] = evalgate(folder, *score, *option.split())
    return jobs


def _comment(folder, github):
    file = folder.parent / "report.json"
    evalgate(folder, "check", "--output", file).run()
    change = {"base": "b" * 40, "merge_base": "b" * 40, "touches_nothing": False}
    change |= {"pull_request": NUMBER, "pull_request_head": github.head}
    file.write_text(json.dumps(json.loads(file.read_text()) | {"change": change}))
    return Job(folder, ["env", *(f"{name}={value}" for name, value in github.env.items()), EVALGATE, "comment", file])


def commands(scratch):
    times = []
    for size in SIZES:
        workload = Workload(size)
        folder = workload.project(scratch / str(size))
        change = scratch / f"labels-{size}"
        git(scratch, "clone", "-q", folder, change)
        write_lines(change / "cases.jsonl", [*workload.cases(), {"id": "new", "reference": "fail"}])
        fresh = scratch / f"fresh-{size}"
        fresh.mkdir()
        shutil.copy(folder / "cases.jsonl", fresh)
        shutil.copy(folder / "candidate.jsonl", fresh / "results.jsonl")
        git(fresh, "init", "-qb", "main")
        commit(fresh)
        jobs = {
            f"`check --format {form}`": evalgate(folder, "check", "--format", form)
            for form in ("text", "markdown", "json", "junit", "html")
        }
        jobs |= {
            "`api.check`": Job(folder, [sys.executable, "-c", "from evalgate import api; api.check()"]),
            "`check --base`, unrelated change": evalgate(folder, "check", "--base", "main", "--rev", "main"),
            "`check --base`, new labels": evalgate(change, "check", "--base", "main"),
            "`--help`": evalgate(folder, "--help"),
            "`validate`": evalgate(folder, "validate"),
            "`fingerprint`": evalgate(folder, "fingerprint", "t"),
            "`pin`": evalgate(folder, "pin", "c"),
            "`new`": _then(folder, "rm comparisons/n.yaml", "new", "t", "--candidate", "baseline.jsonl", "--name", "n"),
            "`init`": _then(fresh, "git clean -qfd", "init", "--cases", "cases.jsonl", "--candidate", "results.jsonl"),
            "`plan`": evalgate(folder, "plan", "t"),
            "`calibrate`": evalgate(
                _scored_project(scratch / f"scored-{size}", workload), "calibrate", "c", statuses=(0, 3)
            ),
        }
        jobs |= {
            f"`cases --format {form}`": evalgate(folder, "cases", "c", "--format", form)
            for form in ("text", "csv", "json")
        }
        jobs |= _further_commands(scratch / f"further-{size}", folder, workload)
        jobs |= features.jobs(scratch / f"features-{size}", size)
        asked = scratch / f"run-{size}"
        run_speed.make_project(asked, size, 200, 0)
        jobs["`run`, with an instant judge"] = _then(asked, "rm -r .git/evalgate evidence comparisons", "run")
        with closing(GitHub()) as github:
            times.append(race(jobs | {"`comment`, to a loopback server": _comment(folder, github)}, SIZES[size]))
    _print("Command", times)


def _write_table(path, rows):
    ending = path.name.partition(".")[2]
    if ending == "parquet":
        import pyarrow.parquet

        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    elif ending == "xlsx":
        import xlsxwriter

        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate([rows[0].keys(), *(row.values() for row in rows)]):
                sheet.write_row(number, 0, row)
    else:
        with (gzip.open if ending.endswith("gz") else open)(path, "wt", newline="") as file:
            if ending == "json":
                json.dump(rows, file, indent=1)
            elif ending.startswith("jsonl"):
                file.writelines(json.dumps(row) + "\n" for row in rows)
            else:
                writer = csv.DictWriter(file, rows[0], delimiter={"tsv": "\t", "de.csv": ";"}.get(ending, ","))
                writer.writeheader()
                for row in rows:
                    writer.writerow(
                        {key: str(cell).replace(".", ",") for key, cell in row.items()} if ending == "de.csv" else row
                    )


def formats(scratch):
    endings = {
        "JSON Lines": "jsonl",
        "JSON Lines, gzipped": "jsonl.gz",
        "JSON array": "json",
        "CSV": "csv",
        "CSV, decimal commas": "de.csv",
        "TSV": "tsv",
        "Parquet": "parquet",
        "xlsx": "xlsx",
    }
    times = []
    for size in SIZES:
        workload, jobs = Workload(size), {}
        tables = {"cases": list(workload.cases())} | {arm: list(workload.results(arm)) for arm in ARMS}
        for title, ending in endings.items():
            folder = scratch / f"{size}-{ending}"
            write(folder, "evalgate.yaml", {"version": 1, "tasks": {"t": {"cases": f"cases.{ending}", "policy": "p"}}})
            write(folder, "policies/p.yaml", POLICY)
            write(folder, "comparisons/c.yaml", {"task": "t", **{arm: {"path": f"{arm}.{ending}"} for arm in ARMS}})
            for name, rows in tables.items():
                _write_table(folder / f"{name}.{ending}", rows)
            jobs[title] = evalgate(folder, "check")
        times.append(race(jobs, SIZES[size]))
    _print("Input of `check`, unpinned", times)
