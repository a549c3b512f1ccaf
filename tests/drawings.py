"""Reads the charts of a page back, by the labels on their axes."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest


def drawings(html, kind):
    """The page's SVG is well-formed XML."""
    pattern = {"strip": r'<td class="strip"><svg.*?</td>', "frame": r'<div class="frame">.*?</div>'}[kind]
    return [ElementTree.fromstring(found) for found in re.findall(pattern, html, re.DOTALL)]


def place(node, attribute):
    return float(node.get(attribute).removesuffix("%"))


def scale(labels, attribute, percent_is=0.01):
    """From a value to its place, as the tick labels give it."""
    values = [float(re.sub(r"[,%]", "", label.text).replace("−", "-")) for label in labels]
    values = [value * percent_is if "%" in label.text else value for value, label in zip(values, labels, strict=True)]
    assert len(values) >= 2
    places = [place(label, attribute) for label in labels]
    line = np.poly1d(np.polyfit(values, places, 1))
    assert line(values) == pytest.approx(places, abs=0.02)
    return lambda value: pytest.approx(line(value), abs=0.1)
