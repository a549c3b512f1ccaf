def task(case, *values, **data):
    result = [{"from_name": name, "value": value} for name, value in values]
    return {"data": {"id": case, **data}, "annotations": [{"result": result}]}


def test_raters_get_a_column_each(exports):
    table = exports.imported("label-studio", "synthetic.json")
    assert {row["id"]: [row[f"rater_{n}"] for n in (1, 2, 3)] for row in table.rows} == {
        "007": ["pass", "pass", ""],
        "wrong": ["fail", "", ""],  # the other was cancelled
        "wavering": ["pass", "", ""],  # the ground truth stands alone
        "garbled": ["fail", "fail", "pass"],
        "down": ["", "", ""],  # it has only a prediction
    }
    assert "columns: {reference: [rater_1, rater_2, rater_3]}" in table.said
    assert "@" not in table.text


def test_the_grouping_is_kept_and_other_fields_are_offered(exports):
    table = exports.imported("label-studio", "synthetic.json")
    assert table.rows[0]["group"] == "g0" and "leaves out `language`" in table.said
    table = exports.imported("label-studio", "synthetic.json", "--keep", "language")
    assert table.column("language") == ["en"] * 5 and "leaves out" not in table.said


def test_a_question_is_chosen_by_its_name(exports):
    tasks = [task(7, ("safe", {"choices": ["Yes"]}), ("stars", {"rating": 4}), ("note", {"text": ["x"]}))]
    assert "`safe` or `stars`" in exports.refused("label-studio", tasks, code="usage")
    assert exports.imported("label-studio", tasks, "--metric", "stars").rows == [{"id": "7", "reference": "4"}]


def test_ambiguous_answers_are_refused(exports):
    assert "`A` and `B` in one" in exports.refused("label-studio", [task(1, ("q", {"choices": ["A", "B"]}))])
    assert "stands for 2 rows" in exports.refused("label-studio", [task(1, ("q", {"choices": ["A"]}))] * 2)


def test_a_likely_grouping_is_kept_without_its_text(exports):
    tasks = [task(n, ("q", {"choices": ["pass"]}), user_id=f"{n // 2}@example.com") for n in range(4)]
    table = exports.imported("label-studio", tasks)
    first, second, third, fourth = table.column("user_id")
    assert first == second != third == fourth
    assert "@" not in table.text
    assert exports.imported("label-studio", tasks, "--keep", "user_id").column("user_id")[0] == "0@example.com"


def annotated(case, **fields):
    made = task(case, ("q", {"choices": ["pass"]}))
    made["annotations"][0] |= fields
    return made


def test_an_annotation_that_a_reviewer_rejected_is_no_reference(exports):
    rejection, acceptance = {"id": 1, "accepted": False}, {"id": 2, "accepted": True}
    tasks = [
        annotated(1, last_action="rejected", reviews=[rejection]),
        annotated(2, reviews=[rejection]),
        annotated(3, last_action="updated", reviews=[rejection]),
        annotated(4, reviews=[acceptance, rejection]),
        annotated(5, last_action="fixed_and_accepted", reviews=[2]),
    ]
    table = exports.imported("label-studio", tasks)
    assert table.column("reference") == ["", "", "pass", "pass", "pass"]
    assert "2 annotations that a reviewer rejected" in table.said


def test_a_prediction_that_nobody_submitted_is_no_reference(exports):
    tasks = [
        annotated(1, parent_prediction=7, lead_time=None, last_action=None),
        annotated(2, parent_prediction=8, last_action="prediction"),
        annotated(3, parent_prediction=9, lead_time=1.5),
        annotated(4, parent_prediction=10, last_action="accepted"),
        annotated(5, parent_prediction=11, ground_truth=True),
        annotated(6, parent_prediction=None, lead_time=None),
    ]
    assert exports.imported("label-studio", tasks).column("reference") == ["", "", *["pass"] * 4]
    assert "2 annotations that nobody submitted" in exports.refused("label-studio", tasks[:2])


def test_a_nested_choice_is_its_path(exports):
    tasks = [task(1, ("q", {"choices": [["pass"]]})), task(2, ("q", {"choices": [["fail", "rude"]]}))]
    assert exports.imported("label-studio", tasks).column("reference") == ["pass", "fail/rude"]
