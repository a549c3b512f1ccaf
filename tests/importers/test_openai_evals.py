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


def model_graded(*models):
    """Two samples, each with a request to each model and a choice that has no score."""
    events = [{"spec": {}}, {"final_report": {"counts/A": 2}, "run_id": "r"}]
    for case in ("fact.dev.0", "fact.dev.1"):
        for model in models:
            request = {"prompt": f"{model} {case}", "sampled": ["A"], "model": model}
            events.append({"sample_id": case, "type": "sampling", "data": request})
        events.append({"sample_id": case, "type": "metrics", "data": {"choice": "A", "score": None}})
    return tuple(events)


def test_the_model_is_the_judges(exports):
    for models in (["application", "judge"], ["judge"]):
        first, _ = exports.imported("openai-evals", model_graded(*models)).rows
        assert first == {"id": "fact.dev.0", "label": "A", "model": "judge"}


def test_ids_are_never_made_from_the_judges_reply_or_from_nothing(exports):
    assert len(exports.imported("openai-evals", model_graded("application", "judge"), "--id", "content").rows) == 2
    for log in (model_graded("judge"), model_graded()):
        assert "no input or output" in exports.refused("openai-evals", log, "--id", "content", code="usage")
