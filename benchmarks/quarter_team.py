"""The synthetic team of quarter.py: its traces, its judge and the colleague who labels.

Each reply has a hidden quality on each criterion, and truly fails where that is below zero, about one time in four.
"""

import csv
import math
import random

from scipy import integrate, stats

CRITERIA = ("accurate", "polite", "safe")
PROMPT = "You are a grader.\n\nGrade the reply.\nIs it accurate, polite and safe?\n\nGive a score for each.\n"
BETTER = "Check each claim against the worked examples.\n"
LARGE, SMALL = "vendor-large-2026-03-01", "vendor-small-2026-05-01"
MEAN_QUALITY = 0.7
# Standard deviations. All judges share a case's blind spot, and each model and each wording has noise of its own.
BLIND_SPOT, BETTER_BLIND_SPOT = 0.7, 0.25
MODEL_NOISE = {LARGE: 0.1, SMALL: 0.13}
WORDING_NOISE = 0.08

JUDGE = f'''\
"""A stand-in for an LLM judge. It sees each reply's quality through three kinds of noise."""

import json
import os
import random
import sys
from pathlib import Path
from statistics import NormalDist

PROMPT = Path(__file__).with_name("prompt.md").read_text()
MODEL = os.environ["EVALGATE_MODEL"]


def noise(*source):
    return random.Random(repr(source)).gauss()


for line in sys.stdin:
    case = json.loads(line)
    row = dict(id=case["id"], model=MODEL, cost=0.001 if MODEL == {SMALL!r} else 0.004)
    for mark in case["output"].split()[1:]:
        criterion, quality = mark.split("=")
        question = case["input"], criterion
        blind_spot = noise(question) * ({BETTER_BLIND_SPOT} if {BETTER!r} in PROMPT else {BLIND_SPOT})
        model = noise(question, MODEL) * {MODEL_NOISE}[MODEL]
        wording = noise(question, MODEL, PROMPT) * {WORDING_NOISE}
        row[criterion] = round(NormalDist().cdf(float(quality) + blind_spot + model + wording), 3)
    print(json.dumps(row), flush=True)
    with open(os.environ["QUARTER_CALLS"], "a") as calls:
        calls.write(".")
'''


def true_rates(prompt, model, threshold):
    """The judge's recall and false blocks on all possible traces. They are the same for each criterion."""
    noise = math.hypot(BETTER_BLIND_SPOT if BETTER in prompt else BLIND_SPOT, MODEL_NOISE[model], WORDING_NOISE)
    quality = stats.norm(MEAN_QUALITY)
    blocking = stats.norm(stats.norm.ppf(threshold), noise)

    def blocked(low, high):
        share, _ = integrate.fixed_quad(lambda value: quality.pdf(value) * blocking.sf(value), low, high, n=60)
        return share / (quality.cdf(high) - quality.cdf(low))

    return {"recall": blocked(-6, 0), "false_block": blocked(0, 7)}


def traces(seed, numbers, mean_quality=MEAN_QUALITY):
    """Unlabelled cases. The same number is the same customer's question, whichever application answers it."""
    rows = []
    for number in numbers:
        draws = random.Random(f"{seed} {number}")
        marks = " ".join(f"{criterion}={draws.gauss(mean_quality, 1):+.3f}" for criterion in CRITERIA)
        rows.append({"id": f"t{number}", "input": f"Question {number} to team {seed}", "output": f"Reply: {marks}"})
    return rows


def truth(row, criterion):
    return "fail" if f"{criterion}=-" in row["output"] else "pass"


def labelled(rows):
    return [row | {f"human_{criterion}": truth(row, criterion) for criterion in CRITERIA} for row in rows]


def read_rows(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def fill_sheet(path):
    """Labels an exported sheet without a mistake, and returns the number of labels."""
    rows = read_rows(path)
    write_rows(path, [row | {"reference": truth(row, row["criterion"])} for row in rows])
    return len(rows)
