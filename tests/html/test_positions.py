"""Every mark stands where the report's numbers put it. Positions are read back by the axis's own labels."""

import re

import numpy as np
import pytest
from drawings import drawings, place, scale
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scenario import set_up
from support import Repo

from evalgate.render.charts import axis_over

RULES = {
    "recall": {"floor": 0.6, "max_regression": 0.1},
    "false_block": {"ceiling": 0.3, "basis": "estimate"},
    "pass_rate": {"max_shift": 0.2},
    "cost": {"max_regression": 0.5, "ceiling": 0.02, "cap": 0.1},
}


def check_strip(strip, item):
    at = scale(strip.findall(".//text[@class='tick']"), "x")

    def wanted(*keys):
        values = [item[key] for key in keys if item[key] is not None]
        # A ratio is labelled as a change in percent, and a difference of rates in points.
        return [at({"level": value, "ratio": value - 1, "difference": value * 100}[item["form"]]) for value in values]

    assert [place(node, "cx") for node in strip.iter("circle")] == wanted("estimate")
    assert [place(node, "x1") for node in strip.findall(".//line[@class='limit']")] == wanted("above", "below")
    ends = [place(node, "x") for end in ("lower", "upper") for node in strip.findall(f".//svg[@class='{end}']")]
    assert ends == (wanted("lower", "upper") if item["basis"] == "bound" else [])
    shaded = [(place(node, "x"), place(node, "width")) for node in strip.findall(".//rect[@class='barred']")]
    assert [width if x == 0 else x for x, width in shaded] == wanted("above", "below")


def scales(plot):
    across = scale(plot.findall(".//text[@class='tick']"), "x")
    return across, scale(plot.findall(".//text[@class='end']"), "y")


def check_histogram(plot, scores, cuts):
    x_at, y_at = scales(plot)
    lines = [place(node, "x1") for node in plot.findall(".//line[@class='cut']")]
    assert lines == [x_at(cut) for cut in cuts]
    bars = plot.findall(".//rect[@class='bar']")
    counts = [int(re.search(r"(\d+) run", bar.findtext("title"))[1]) for bar in bars]
    assert [place(bar, "y") for bar in bars] == [y_at(count) for count in counts]
    assert sum(counts) == len(scores)
    for cut, line in zip(cuts, lines, strict=True):
        left = sum(
            n for bar, n in zip(bars, counts, strict=True) if place(bar, "x") + place(bar, "width") < line + 0.02
        )
        right = sum(n for bar, n in zip(bars, counts, strict=True) if place(bar, "x") > line - 0.02)
        assert (left, right) == (sum(scores < cut), sum(scores >= cut))


def check_trade_off(plot, arm, metrics, role, chosen):
    x_at, y_at = scales(plot)
    for name, curve in zip(("recall", "false_block"), plot.iter("g"), strict=True):
        points = [(place(node, "cx"), place(node, "cy")) for node in curve.iter("circle")]
        assert points == [(x_at(step["threshold"]), y_at(step[name])) for step in arm["figures"]["trade_off"]]
        (marked,) = curve.findall("circle[@class='chosen']")
        assert (place(marked, "cx"), place(marked, "cy")) == (x_at(chosen), y_at(metrics[name][role]["estimate"]))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Repo.create(tmp_path_factory.mktemp("positions"))


@settings(max_examples=10)
@given(
    seed=st.integers(0, 1000),
    steps=st.sampled_from([4, 10, 1000]),
    top=st.sampled_from([1, 5, 100]),
    tenths=st.lists(st.integers(1, 10), min_size=2, max_size=2).map(sorted),
    low_fails=st.booleans(),
    unit_weight=st.sampled_from([None, 1, 2]),
)
@example(seed=0, steps=10, top=1, tenths=[3, 7], low_fails=True, unit_weight=None)
@example(seed=1, steps=10, top=1, tenths=[10, 10], low_fails=True, unit_weight=None)
def test_every_position_agrees_with_the_report(project, seed, steps, top, tenths, low_fails, unit_weight):
    chance = np.random.default_rng(seed)
    size = int(chance.integers(20, 200))
    fails = np.arange(size) % 2 == 0
    cases = [
        {"id": row, "reference": "fail" if fails[row] else "pass", "group": row // 8 if row < 16 else row}
        for row in range(size)
    ]
    scores, rows = {}, {}
    for role in ("baseline", "candidate"):
        shares = np.clip(chance.normal(np.where(fails == low_fails, 0.25, 0.75), 0.2), 0, 1)
        scores[role] = (np.round(shares * steps) * top / steps).round(6)
        rows[role] = [
            {"id": row, "score": scores[role][row], "cost": chance.uniform(0.001, 0.03)} for row in range(size)
        ]
    cuts = [tenth * top / 10 for tenth in tenths]
    keys = ("fail_below", "pass_from") if low_fails else ("pass_below", "fail_from")
    arm = {"thresholds": dict(zip(keys, cuts, strict=True))}
    arms = {"candidate": arm, "baseline": arm}
    policy = {"max_unit_weight": unit_weight} if unit_weight else {}
    set_up(
        project, cases, rows["candidate"], rows["baseline"], RULES, policy, task={"scale": [0, top]}, comparison=arms
    )
    (item,) = project.check("--output", "report.html")["comparisons"]
    html = project.read("report.html")

    order = ("failed", "inconclusive", "met")
    requirements = sorted(item["requirements"], key=lambda requirement: order.index(requirement["status"]))
    assert len(requirements) == 6
    for strip, requirement in zip(drawings(html, "strip"), requirements, strict=True):
        check_strip(strip, requirement)
    plots = drawings(html, "frame")
    for role, histogram, trade_off in zip(scores, plots[:2], plots[2:], strict=True):
        check_histogram(histogram, scores[role], cuts)
        check_trade_off(trade_off, item[role], item["metrics"], role, cuts[0] if low_fails else cuts[1])


@pytest.mark.parametrize("values", [[], [0, 0], [3, 3], [-1e12, 1e12], [1e-9, 2e-9], [0.999999, 1, None]])
def test_an_axis_holds_any_values(values):
    axis = axis_over(values, room=0.1)
    assert 2 <= len(axis.ticks) <= 6
    assert all(0 < axis.at(value) < 100 for value in values if value is not None)
