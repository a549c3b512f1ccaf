"""A key that nobody has thought about must not be a quiet way to weaken the gate."""

from typing import get_args, get_type_hints

import pytest

from evalgate.model.fields import KeySection
from evalgate.model.policy import Policy
from evalgate.model.stricter import Stricter, choices, declared
from evalgate.model.task import Settings


def sections_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, KeySection):
        yield annotation
        inner = get_type_hints(annotation).values()
    else:
        inner = get_args(annotation)
    for part in inner:
        yield from sections_in(part)


SECTIONS = list(dict.fromkeys([*sections_in(Settings), *sections_in(Policy)]))


def test_the_walk_reaches_the_nested_sections():
    assert {"Task", "Judge", "Columns", "Rules", "Slice", "Stage"} <= {section.__name__ for section in SECTIONS}


@pytest.mark.parametrize("section", SECTIONS)
def test_every_key_declares_which_edits_are_stricter(section):
    for key in section.__struct_fields__:
        assert declared(section, key), f"Add a `Stricter` to the annotation of {section.__name__}.{key}"
        if declared(section, key) is Stricter.EARLIER:
            assert len(choices(section, key)) > 1
