"""Fills in a sheet of the example's pool, in place of a colleague. Each reply's template tells its label."""

import csv
import re
import sys
from pathlib import Path

from make_example import REPLIES, write_csv

LABELS = {template: reference for (reference, _), templates in REPLIES.items() for template in templates}


def main(sheet):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        row["reference"] = LABELS[re.sub(r"\d+", "{order}", row["output"])]
    write_csv(sheet, rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
