"""Every mark of the audit's charts stands where the history and the report put it."""

import random
import re
from datetime import date, timedelta

import numpy as np
import pytest
from drawings import drawings, place, scale


def date_scale(plot):
    labels = plot.findall(".//text[@class='tick']")
    days = [date.fromisoformat(label.text).toordinal() for label in labels]
    line = np.poly1d(np.polyfit(days, [place(label, "x") for label in labels], 1))
    return lambda day: pytest.approx(line(day.toordinal()), abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_every_position_agrees_with_the_audit(judged, seed):
    chance = random.Random(seed)
    days = sorted(date(2027, 1, 1) - timedelta(ago) for ago in chance.sample(range(85), 8))
    change = days[chance.randrange(1, 8)]
    judged.history = [
        {
            "date": day,
            "eval_score": chance.uniform(1, 5),
            "human_score": chance.uniform(2, 4),
            "fingerprint": "old" if day < change else "new",
        }
        for day in days
    ]
    judged.answer(lambda case: case["reference"] + chance.uniform(-1, 2))
    report = judged.run("audit", "--as-of", "2027-01-01", "--format", "json", "--output", "audit.html").json
    html = judged.repo.read("audit.html")

    (plot,) = drawings(html, "frame")
    x_at, y_at = date_scale(plot), scale(plot.findall(".//text[@class='end']"), "y")
    for column, curve in zip(("eval_score", "human_score"), plot.iter("g"), strict=True):
        points = [(place(node, "cx"), place(node, "cy")) for node in curve.iter("circle")]
        assert points == [(x_at(row["date"]), y_at(row[column])) for row in judged.history]
    assert [place(node, "x1") for node in plot.findall(".//line[@class='cut']")] == [x_at(change)]

    bins = report["tasks"][0]["results"]["distribution"]
    shares = np.array([each[side] for each in bins for side in ("judge", "references")])
    widths = np.array(re.findall(r'<rect class="bar" y="2" width="([\d.]+)%"', html), float)
    assert widths / widths.max() == pytest.approx(shares / shares.max(), abs=0.002)
