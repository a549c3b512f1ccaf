"""Where YAML, JSON Schema and the libraries for them differ."""

import pytest
from support import evalgate

from evalgate.config.document import read_document
from evalgate.config.edit import inline
from evalgate.model.comparison import Pin


@pytest.mark.parametrize("text", ["1234e56", "089", "0o17", "1e-5", "-.5", "0123", "no"])
def test_text_that_any_version_of_yaml_would_retype_is_quoted(text):
    assert inline(text) == f"'{text}'"


def test_numbers_and_other_text_stay_bare():
    assert inline([7, 0.5, 1e-5, "12ab", "1.2.3"]) == "[7, 0.5, 1.0e-05, 12ab, 1.2.3]"


@pytest.mark.parametrize("kind", ["report", "audit", "score"])
def test_an_output_schema_allows_the_fields_of_later_releases(kind):
    definitions = evalgate("validate", "--schema", kind).json["$defs"]
    assert [name for name, part in definitions.items() if part.get("additionalProperties") is False] == []


def test_a_pin_in_a_block_scalar_has_no_line_end():
    document = read_document(f"rev: >\n  main\nblob: |\n  {'a' * 40}\n".encode(), "pin.yaml", Pin)
    assert (document.value, document.findings) == (Pin(rev="main", blob="a" * 40), [])
