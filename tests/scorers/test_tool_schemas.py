import http.server
import json
import threading

import pytest

# A keyword's schema, a value that meets it, and one that breaks it.
KEYWORDS = [
    ("type", {"type": "integer"}, 1.0, 1.5),
    ("type", {"type": "number"}, 10**30, True),
    ("type", {"type": "null"}, None, ""),
    ("enum", {"enum": [1, "a"]}, 1.0, True),
    ("const", {"const": False}, False, 0),
    ("anyOf", {"anyOf": [{"type": "string"}, {"minimum": 2}]}, 2, 1),
    ("required", {"required": ["a"]}, [], {"b": 1}),
    ("additionalProperties", {"properties": {"a": {}}, "additionalProperties": False}, {"a": 1}, {"b": 1}),
    ("items/type", {"items": {"type": "string"}}, [], ["a", 1]),
    ("minItems", {"minItems": 1}, [0], []),
    ("maxItems", {"maxItems": 1}, [0], [0, 0]),
    ("minLength", {"minLength": 2}, "ab", "😀"),
    ("maxLength", {"maxLength": 1, "format": "date"}, "😀", "ab"),
    ("pattern", {"pattern": r"\d"}, "a1", "a"),
    ("minimum", {"minimum": 1}, 1, 0.5),
    ("maximum", {"maximum": 1}, 1, 10**400),
    ("exclusiveMinimum", {"exclusiveMinimum": 1}, 1.5, 1),
    ("exclusiveMaximum", {"exclusiveMaximum": 1}, 0, 1.0),
]


def test_each_everyday_keyword_decides_as_released(score, tmp_path):
    cases, records, failures = [], [], {}
    for number, (keyword, schema, good, bad) in enumerate(KEYWORDS):
        for name, value in ((f"good {number}", good), (f"bad {number}", bad)):
            cases.append((name, {"schemas": {"t": {"properties": {"v": schema}}}}))
            records.append((name, [{"name": "t", "arguments": {"v": value}}]))
        failures[f"bad {number}"] = f"A call of t breaks its schema at properties/v/{keyword}"
    score(cases, records, "--results", tmp_path / "results.jsonl", evaluator="tool_policy@1")
    rows = map(json.loads, (tmp_path / "results.jsonl").read_text().splitlines())
    assert {row["id"]: row["reason"] for row in rows if row["verdict"] == "fail"} == failures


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
