import http.server
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from evalgate.scorers.released.tool_policy_v1.plain import PlainSchema
from evalgate.scorers.released.tool_policy_v1.schemas import read_schema

SCALARS = [None, True, False, 0, 1, 1.0, 1.5, 2, -1, 10**30, "", "a", "ab", "1", "😀"]
VALUES = [*SCALARS, [], {}, [1, "a"], [[]], {"a": 1, "b": "a"}, {"c": {}}]
VALUES += [wrapped for value in SCALARS for wrapped in ([value], {"a": value})]
SIZES, BOUNDS = st.integers(0, 2), st.sampled_from([0, 1, 1.0, 1.5, 1e30])
KEYWORDS = {
    "type": st.sampled_from(["object", "array", "string", "number", "integer", "boolean", "null"]),
    "enum": st.lists(st.sampled_from(SCALARS), max_size=3),
    "const": st.sampled_from(SCALARS),
    "required": st.lists(st.sampled_from("ab"), unique=True),
    "additionalProperties": st.booleans(),
    "pattern": st.sampled_from(["^a$", "b", r"\d", ""]),
    **dict.fromkeys(["minItems", "maxItems", "minLength", "maxLength"], SIZES),
    **dict.fromkeys(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"], BOUNDS),
}


def schemas(**further):
    pairs = [st.tuples(st.just(key), values) for key, values in (KEYWORDS | further).items()]
    return st.lists(st.one_of(pairs), min_size=1, max_size=3).map(dict)


@settings(max_examples=250)
@given(
    schemas(
        properties=st.dictionaries(st.sampled_from("ab"), schemas()),
        items=schemas(),
        anyOf=st.lists(schemas(), min_size=1, max_size=2),
    )
)
def test_the_direct_check_agrees_with_jsonschema(schema):
    direct, oracle = read_schema(schema), Draft202012Validator(schema)
    assert isinstance(direct, PlainSchema)
    for value in VALUES:
        paths = ["/".join(map(str, error.schema_path)) for error in oracle.iter_errors(value)]
        assert direct.broken_by(value) in (paths or [None]), value


@pytest.fixture
def check(score):
    def run(schema, calls):
        return score([("a", {"schemas": {"t": schema}})], [("a", calls)], evaluator="tool_policy@1")

    return run


@pytest.mark.parametrize(
    "schema",
    [
        {"properties": {"a": {"maximun": 1}}},
        {"amount": {"type": "number"}},
        {"pattern": "("},
        {"required": ["a", "a"]},
        {"required": "a"},
        {"anyOf": []},
        {"minLength": -1},
        {"maximum": True},
        {"maximum": float("nan")},
        {"type": None},
        {"$ref": "#/$defs/gone"},
        {"$ref": "#/required/a", "required": ["a"]},
        {"$ref": "#/x-hidden", "x-hidden": {"maximun": 1}},
        {"dependencies": {"a": ["b"]}},
        {"$schema": "http://json-schema.org/draft-04/schema#"},
    ],
)
def test_a_faulty_schema_is_invalid_input_even_if_its_tool_is_never_called(check, schema):
    result = check(schema, [])
    assert (result.status, result.json["findings"][0]["file"]) == (2, "manifest.json")


def test_a_schema_that_only_refers_to_itself_is_invalid_input(check):
    assert check({"$ref": "#"}, [{"name": "t", "arguments": {}}]).status == 2


@pytest.mark.parametrize(("child", "status"), [({"n": 2}, 0), ({"n": 3}, 1)])
def test_a_generated_recursive_schema_is_checked(check, child, status):
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$ref": "#/definitions/node",
        "definitions": {"node": {"properties": {"n": {"multipleOf": 2}, "child": {"$ref": "#"}}}},
    }
    assert check(schema, [{"name": "t", "arguments": {"child": child}}]).status == status


def test_no_reference_is_fetched(check):
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"{}")

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/schema.json"
        forms = [{"$ref": url}, {"$dynamicRef": url}, {"$id": url, "$ref": "other.json"}, {"$schema": url}]
        forms.append({"properties": {"a": {"allOf": [{"$ref": url}]}}})
        statuses = [check(form, [{"name": "t", "arguments": {"a": 1}}]).status for form in forms]
        server.shutdown()
    assert (statuses, requests) == ([2] * len(forms), [])
