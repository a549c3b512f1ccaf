"""Feeds damaged YAML or tables to the real commands, and reports any fault or hang.

    python benchmarks/fuzz.py yaml --seconds 600
    python benchmarks/fuzz.py tables --seconds 600

Every round is seeded by its number, so `--first N --seconds 0` repeats one.
"""

import argparse
import contextlib
import csv
import gzip
import io
import json
import os
import random
import re
import signal
import sys
import tempfile
import time
import warnings
import zipfile
from collections import Counter
from pathlib import Path

from workload import commit, git, write

from evalgate import cli

SETTINGS = """\
version: 1
tasks:
  t:
    description: Is it a refusal?
    kind: verdict
    cases: cases.csv
    policy: p
    labelled_by: verifiable
    judge: {files: [prompt.md, "suite.yaml#grader"], model: m, thresholds: {fail_below: 2, pass_from: 3}}
    columns: {reference: [label], group: group}
    values: {fail: [refused], pass: complied}
    scale: [1, 5]
    blocks_on: failure
approval_stages:
  release: &stage {approvers: [a, b], required: 1}
  other: {<<: *stage}
override_approval_stage: release
"""
POLICY = """\
requirements:
  recall: {floor: 10%, max_regression: 0.9}
  mean_score: {max_shift: 3, basis: estimate}
  cost: {ceiling: 50, max_regression: 200%, cap: 99}
slices:
  - where: {language: [de, no]}
    requirements: {accuracy: {floor: 1e-2}}
  - {each: language, skip_below: 2, requirements: {repeatability: {floor: 0.1}}}
confidence: 0.9
weight: unit
max_excluded: 0.5
holdout: {max_looks: 3}
"""
COMPARISON = """\
task: t # the task
decision: |
  Go on.
candidate:
  path: new.csv
  compose: majority
baseline: {path: old.jsonl, name: Old, columns: {id: id}}
requirements: {latency: {min_improvement: 0, cap: 9}}
exclusions: [{id: c1, reason: Withdrawn.}]
phase: qualification
"""
YAML = {
    "evalgate.yaml": SETTINGS,
    "policies/p.yaml": POLICY,
    "comparisons/c.yaml": COMPARISON,
    "suite.yaml": "grader: {a: [1]}\n",
}
VALUES = [
    *[
        "",
        " ",
        "0",
        "-1",
        "1",
        "5",
        "0.5",
        "1e-320",
        "1e14",
        "1e308",
        "-1e308",
        "1e999",
        "9" * 400,
        "nan",
        ".nan",
        "inf",
        "1,5",
        "1,234",
    ],
    *[
        "null",
        "None",
        "true",
        "no",
        "pass",
        "fail",
        "review",
        "escalate",
        "error",
        "c0",
        "label",
        "score",
        "holdout",
        "shadow",
    ],
    *[
        "[]",
        "{}",
        "[[1]]",
        '{"a": 1}',
        "*stage",
        "&x y",
        "!!binary x",
        "<<",
        "? a",
        "|",
        "'",
        '"',
        "\\",
        "`",
        "=1",
        "::",
        "**",
    ],
    *[
        "\ud800",
        "\u202e",
        "\x00",
        "\x1b",
        "\x85",
        "\u2028",
        "\r",
        "\n",
        "\t",
        "é🙂",
        "../..",
        "/",
        ".",
        "**/*",
        "a#b",
        "HEAD",
        "x" * 5000,
    ],
    *[
        "system_comparison",
        "estimate",
        "unanimous",
        "2027-02-30",
        "1" * 40,
        "agreement",
        "absolute_error",
        "order",
        "@{",
        ":/x",
    ],
]


def cases():
    return [
        {
            "id": f"c{n}",
            "label": "fail" if n % 2 else "pass",
            "group": n // 2,
            "language": "de" if n < 8 else "no",
            "partition": "holdout",
            "output": f"text\n{n}",
        }
        for n in range(12)
    ]


def results():
    return [
        {
            "id": f"c{n}",
            "repeat": repeat,
            "attempt": 1,
            "order": "ab",
            "score": 1 if n % 2 else 4.5,
            "error": "",
            "final": "",
            "cost": 1.5,
            "latency": 2,
            "reason": "Because, so",
            "output": f"text\n{n}",
        }
        for n in range(12)
        for repeat in range(2)
    ]


def encoded(rows, ending):
    data = io.BytesIO()
    if ending == "parquet":
        import pyarrow.parquet

        pyarrow.parquet.write_table(
            pyarrow.Table.from_pylist(
                [{k: repr(v).strip("'").replace("\\n", "\n") for k, v in row.items()} for row in rows]
            ),
            data,
        )
    elif ending == "xlsx":
        import xlsxwriter

        with xlsxwriter.Workbook(data, {"strings_to_formulas": False, "in_memory": True}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate([rows[0].keys(), *(row.values() for row in rows)]):
                sheet.write_row(number, 0, [str(cell).encode(errors="replace").decode() for cell in row])
    elif ending == "csv":
        text = io.StringIO()
        csv.writer(text).writerows([rows[0].keys(), *(row.values() for row in rows)])
        data.write(text.getvalue().encode(errors="surrogatepass"))
    else:
        data.write((json.dumps(rows, indent=1) if ending == "json" else "\n".join(map(json.dumps, rows))).encode())
    return data.getvalue()


def scrambled(chance, data):
    for _ in range(chance.choice([1, 1, 2, 5])):
        start = chance.randrange(len(data) + 1)
        end = start + chance.choice([0, 0, 1, 4, 40, len(data)])
        other = chance.randrange(len(data) + 1)
        inserts = [
            b"",
            chance.randbytes(1),
            chance.choice(VALUES).encode(errors="surrogatepass"),
            data[other : other + 60],
        ]
        data = data[:start] + chance.choice(inserts) + data[end:]
    return data


def damaged_yaml(chance):
    file = chance.choice(list(YAML))
    text = YAML[file]
    for _ in range(chance.choice([1, 1, 2, 3])):
        word = chance.choice(
            list(re.finditer(chance.choice([r"(?<=: )[\w.%-]+", r"\w+", r"(?m)^.*\n", r"\{[^{}]*\}|\[.*?\]"]), text))
            or [re.match("", text)]
        )
        value = chance.choice(
            [
                chance.choice(VALUES),
                json.dumps(chance.choice(VALUES)),
                chance.choice(re.findall(r"\w+", SETTINGS + POLICY + COMPARISON)),
                "",
            ]
        )
        text = text[: word.start()] + value + text[word.end() :]
    data = text.encode(errors="surrogatepass")
    return {file: scrambled(chance, data) if chance.random() < 0.25 else data}


def damaged_table(chance):
    is_cases = chance.random() < 0.35
    rows = cases() if is_cases else results()
    for _ in range(chance.choice([0, 1, 1, 2, 4])):
        key, value = chance.choice(list(rows[0])), chance.choice(VALUES)
        with contextlib.suppress(ValueError):
            value = json.loads(value) if chance.random() < 0.5 else value
        for row in rows if chance.random() < 0.3 else chance.sample(rows, chance.choice([1, 2])):
            row[key] = value
    ending = chance.choice(["csv", "csv", "jsonl", "jsonl", "json", "parquet", "xlsx"])
    data = encoded(rows, ending)
    if chance.random() < 0.4:
        data = (
            _scrambled_member(chance, data) if ending == "xlsx" and chance.random() < 0.8 else scrambled(chance, data)
        )
    if chance.random() < 0.15:
        data, ending = gzip.compress(data, mtime=0), f"{ending}.gz"
        data = scrambled(chance, data) if chance.random() < 0.5 else data
    file, old = ("evalgate.yaml", "cases.csv") if is_cases else ("comparisons/c.yaml", "new.csv")
    return {f"damaged.{ending}": data, file: YAML[file].replace(old, f"damaged.{ending}").encode()}


def _scrambled_member(chance, data):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out, "w") as new:
        chosen = chance.choice([*old.namelist(), *["xl/worksheets/sheet1.xml"] * 9])
        for name in old.namelist():
            new.writestr(name, scrambled(chance, old.read(name)) if name == chosen else old.read(name))
    return out.getvalue()


COMMANDS = [
    *(["check", "--details", "--format", form] for form in ("text", "markdown", "json", "junit", "html")),
    *(["check", "--base", "main"], ["pin", "c"], ["plan", "t"], ["cases", "c"], ["calibrate", "c"], ["audit"]),
]


def _hang(*_):
    raise TimeoutError("no answer in the time allowed")


def fuzz(damage, seconds, first):
    sound = {name: text.encode() for name, text in YAML.items()}
    sound |= {
        "cases.csv": encoded(cases(), "csv"),
        "new.csv": encoded(results(), "csv"),
        "old.jsonl": encoded(results(), "jsonl"),
    }
    for name in [*sound, "prompt.md"]:
        write(Path(), name, sound.get(name, b"").decode())
    git(".", "init", "-qb", "main")
    commit(".")
    statuses, number, deadline = Counter(), first, time.monotonic() + seconds
    while number == first or time.monotonic() < deadline:
        chance = random.Random(number)
        files, command, output = damage(chance), chance.choice(COMMANDS), io.StringIO()
        for name, data in (sound | files).items():
            Path(name).write_bytes(data)
        signal.alarm(20)
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
            status = cli.run(command)
        signal.alarm(0)
        statuses[status] += 1
        if status == 5:
            print(f"round {number}: {command} on {list(files)}\n{output.getvalue()[-900:]}", flush=True)
        for name in files.keys() - sound.keys():
            Path(name).unlink()
        number += 1
    print(f"{number - first:,} rounds; exit statuses {dict(sorted(statuses.items()))}")
    return statuses[5]


def prepare_run(description, targets):
    """Returns the command line's arguments. From here on, a crash, an overflow and a hang all raise."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("target", choices=targets)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--first", type=int, default=0)
    os.environ["EVALGATE_DEBUG"] = "1"
    warnings.simplefilter("error", RuntimeWarning)
    signal.signal(signal.SIGALRM, _hang)
    return parser.parse_args()


if __name__ == "__main__":
    arguments = prepare_run(__doc__, ["yaml", "tables"])
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        faults = fuzz(damaged_yaml if arguments.target == "yaml" else damaged_table, arguments.seconds, arguments.first)
    sys.exit(bool(faults))
