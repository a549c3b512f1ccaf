"""The metaschema whose references are followed once must find what jsonschema's own finds."""

from itertools import product

from jsonschema import Draft202012Validator, FormatChecker

from evalgate.scorers.released.tool_policy_v1.metaschema import SCHEMA_VALIDATOR

PUBLISHED = Draft202012Validator(Draft202012Validator.META_SCHEMA, format_checker=FormatChecker(["regex"]))
KEYWORDS = list(SCHEMA_VALIDATOR.schema["properties"])
VALUES = [None, True, -1, 0, 1.5, "string", "(#x", [], ["a", "a"], ["null"], [{}], [{"type": 1}]]
VALUES += [{}, {"type": 1}, {"a": {"minItems": -1}}, {"(": True}, {"a": ["b"]}]


def faults(validator, schema):
    return [list(error.path) for error in validator.iter_errors(schema)][:1]


def test_each_keyword_is_held_to_the_published_rule():
    assert len(KEYWORDS) == 61  # in the seven vocabularies, and the four that are deprecated
    for keyword, value in product(KEYWORDS, VALUES):
        assert faults(SCHEMA_VALIDATOR, {keyword: value}) == faults(PUBLISHED, {keyword: value}), (keyword, value)


def test_of_many_faults_the_same_one_comes_first():
    for start in range(len(KEYWORDS)):
        schema = dict.fromkeys(reversed(KEYWORDS[start:]))
        assert faults(SCHEMA_VALIDATOR, schema) == faults(PUBLISHED, schema)
