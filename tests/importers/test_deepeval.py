def case(name="a", **metric):
    metrics = [{"name": "Bias", "success": True, "score": 0.0, "threshold": 0.5} | metric]
    return {"name": name, "input": name, "actualOutput": "A", "success": True, "metricsData": metrics}


def test_success_is_trusted_and_the_cost_is_the_judges(exports):
    judged = case(evaluationCost=0.25, evaluationModel="small") | {"evaluationCost": 9, "tokenCost": 9}
    (row,) = exports.imported("deepeval", {"testRunData": {"testCases": [judged]}}).rows
    assert (row["verdict"], row["score"], row["cost"], row["model"]) == ("pass", "0.0", "0.25", "small")


def test_no_score_is_an_error_even_with_no_message(exports):
    cases = [case("a", success=False, score=None), case("b", success=False, score=float("nan"))]
    assert exports.imported("deepeval", {"testCases": cases}).totals == {"error": 2}


def test_a_skipped_case_is_noticed_and_positions_are_not_ids(exports):
    assert "skipped 1 of the test cases" in exports.refused("deepeval", "skipped.json")
    table = exports.imported("deepeval", "skipped.json", "--allow-incomplete")
    assert table.totals == {"pass": 1, "fail": 1}
    assert "test_case" not in table.text and "ids come from `content`" in table.said


def test_totals_are_checked(exports):
    file = {"testCases": [case()], "testPassed": 1, "testFailed": 2}
    assert "counts 3 test cases and holds 1" in exports.refused("deepeval", file)


def test_conversations_are_told_apart_by_their_turns(exports):
    talks = [
        {"name": f"conversational_test_case_{n}", "turns": [{"role": "user", "content": text}]}
        | {"metricsData": case()["metricsData"]}
        for n, text in enumerate(["Hello", "Goodbye"])
    ]
    assert len(set(exports.imported("deepeval", {"conversationalTestCases": talks}).column("id"))) == 2


def test_a_case_that_the_metric_did_not_judge_is_left_out_only_on_request(exports):
    file = {"testCases": [case("a"), case("b") | {"metricsData": [{"name": "Other"}]}]}
    assert "did not judge 1 case: `b`" in exports.refused("deepeval", file, "--metric", "Bias")
    table = exports.imported("deepeval", file, "--metric", "Bias", "--allow-incomplete")
    assert table.column("id") == ["a"]
    assert "did not judge 1 case" in table.said


def test_a_pass_with_the_score_zero_stands_only_where_lower_is_better(exports):
    def totals(*metrics):
        cases = [case(str(n)) | {"metricsData": [metric]} for n, metric in enumerate(metrics)]
        return exports.imported("deepeval", {"testCases": cases}).totals

    zero = {"name": "Rude", "success": True, "score": 0, "threshold": 0.5}
    assert totals(zero, zero | {"success": False, "score": 0.9}) == {"pass": 1, "fail": 1}
    assert totals(zero, zero | {"score": 0.9}) == {"error": 1, "pass": 1}
    assert totals(zero | {"threshold": 0}) == {"error": 1}
    assert totals(zero | {"threshold": 0, "name": "Bias"}) == {"pass": 1}
