def test_an_invalid_choice_and_an_ungraded_sample_are_errors(exports):
    table = exports.imported("openai-evals", "synthetic.jsonl")
    assert table.column("label") == ["Y", "N", "", ""]
    assert table.column("score") == ["1.0", "0.0", "", ""]
    assert [bool(error) for error in table.column("error")] == [False, False, True, True]


def test_vanished_rows(exports):
    spec, report, *events = exports.load("openai-evals", "synthetic.jsonl")
    assert "did not finish" in exports.refused("openai-evals", (spec, *events))
    assert "of the choice `Y`, and holds 0" in exports.refused("openai-evals", (spec, report, *events[2:]))
    assert "2 runs" in exports.refused("openai-evals", (spec, report, *events) * 2)
    match = {"sample_id": "a", "type": "match", "data": {"correct": True}}
    said = exports.refused("openai-evals", (spec, {"final_report": {"accuracy": 0.5}}, match))
    assert "accuracy of 0.5, and holds 1 of 1" in said


def test_a_broken_line_is_named(exports):
    assert "export.json:3: " in exports.refused("openai-evals", b'{"spec": {}}\n\n{"sample_id": "a", "ty')
