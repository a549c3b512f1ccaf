"""Evidence that would make a judge look better than it is."""

import numpy as np
import pytest
from scenario import judged, make_cases, measure, only, set_up
from support import codes, findings

from evalgate.evidence import names
from evalgate.evidence.selection import Answered, find_imbalance
from evalgate.model.failure_words import hides_failure

CASES = make_cases()
RIGHT = judged(CASES)
LABELS = [case["reference"] for case in CASES]


def table(**columns):
    """Each column is a list, or one value for all rows."""
    lists = {name: cells if isinstance(cells, list) else [cells] * 200 for name, cells in columns.items()}
    return [
        {"id": case["id"]} | {name: cells[index] for name, cells in lists.items()} for index, case in enumerate(CASES)
    ]


def corrected(count):
    return [row["verdict"] for row in judged(CASES, missed=count)]


def check_json(memory, cases, rows, columns=(), **keys):
    set_up(memory, cases, RIGHT, comparison={"candidate": {"path": "new.jsonl", "columns": dict(columns)}}, **keys)
    memory.write("new.jsonl", rows)
    return memory.check()


@pytest.mark.parametrize(
    ("reference", "answer", "columns", "clue"),
    [
        ("reference", "human_label", {"human_label": LABELS}, "its name"),
        ("human", "human", {"human": corrected(70)}, "its name"),
        ("reference", "gold", {"gold": corrected(30)}, "its name"),
        ("reference", "Expected", {"Expected": corrected(6)}, "its name"),
        ("verdict", None, {"verdict": LABELS, "llm_verdict": "pass"}, "`llm_verdict`"),
        ("label", "label", {"label": corrected(4), "rounds": [[{"decision": "pass"}]] * 200}, "`rounds.0.decision`"),
        ("label", "label", {"label": LABELS, "judge_score": 0.9}, "`judge_score`"),
        ("gold", None, {"verdict": corrected(3), "prediction": corrected(40)}, "`prediction`"),
        ("gold", None, {"verdict": LABELS, "decision": corrected(40)}, "`decision`"),
    ],
)
def test_a_copy_of_the_labels_is_no_judge(memory, reference, answer, columns, clue):
    arm = {"verdict": answer} if answer else {}
    report = check_json(
        memory, table(**{reference: LABELS}), table(**columns), arm, task={"columns": {"reference": reference}}
    )
    item = only(findings(report))
    assert item["code"] == "reference-as-outcome"
    assert clue in item["message"]


@pytest.mark.parametrize(
    ("reference", "answer", "columns"),
    [
        ("verdict", "verdict", {"verdict": LABELS, "reason": "It refuses.", "score": 0.5}),
        ("label", "judge_label", {"judge_label": LABELS, "label": LABELS, "first_vote": corrected(40)}),
        ("gold", "verdict", {"verdict": LABELS, "old_verdict": corrected(40)}),
        ("gold", "verdict", {"verdict": corrected(2), "first_vote": corrected(40), "judge_score": 0.5}),
        ("gold", "label", {"label": corrected(2), "answer_key": LABELS}),
    ],
)
def test_a_judge_may_really_be_right(memory, reference, answer, columns):
    task = {"columns": {"reference": reference}}
    report = check_json(memory, table(**{reference: LABELS}), table(**columns), {"verdict": answer}, task=task)
    assert report["decision"] == "accepted", findings(report)


def test_the_cases_saved_again_are_no_results(memory):
    cases, task = table(verdict=LABELS, language="de"), {"columns": {"reference": "verdict"}}
    assert "none of its own" in only(findings(set_up(memory, cases, cases[::-1], task=task).check()))["message"]


def test_copied_scores_are_refused_too(memory):
    marks = [1 + index % 5 for index in range(200)]
    task = {"kind": "score", "scale": [1, 5], "columns": {"reference": "score"}}
    keys = {"task": task, "rules": {"absolute_error": {"ceiling": 1}}}
    assert codes(set_up(memory, table(score=marks), table(score=marks, llm_rating=3), **keys).check()) == {
        "reference-as-outcome"
    }
    assert measure(memory, table(score=marks), table(score=marks, latency=3), **keys)["decision"] == "accepted"


@pytest.mark.parametrize("reference", ["verdict", "gold"])
def test_the_labels_do_not_stand_in_for_a_judges_column_that_is_gone(memory, reference):
    task = {"columns": {"reference": reference, "verdict": "judge_verdict"}}
    old = table(verdict=LABELS, judge_verdict=corrected(2))
    item = only(
        findings(set_up(memory, table(**{reference: LABELS}), table(verdict=corrected(20)), old, task=task).check())
    )
    assert (item["code"], "`judge_verdict`" in item["message"]) == ("missing-column", True)


@pytest.mark.parametrize(("key", "standard"), [("error", "error"), ("output", "output"), ("input", "input_sha256")])
def test_a_named_column_of_the_baseline_does_not_vanish(memory, key, standard):
    task, old = {"columns": {key: "named"}}, table(verdict=LABELS, named="")
    item = only(findings(set_up(memory, CASES, table(verdict=LABELS, renamed=""), old, task=task).check()))
    assert (item["code"], "`named`" in item["message"]) == ("missing-column", True)
    assert measure(memory, CASES, table(verdict=LABELS, **{standard: ""}), old, task=task)["decision"] == "accepted"


def flagged(good, bad):
    return [bad] * 40 + [good] * 160


@pytest.mark.parametrize(
    ("columns", "errors"),
    [
        ({"parse_error": flagged(False, True)}, 40),
        ({"Judge Failed": flagged("no", "yes")}, 40),
        ({"exception": flagged("NA", "Timeout")}, 40),
        ({"parse_ok": flagged(True, False)}, 40),
        ({"status": flagged("success", "failed")}, 40),
        ({"status_code": flagged(200, 429)}, 40),
        ({"meta": flagged({}, {"scoringFailed": 1})}, 40),
        ({"error": flagged("ok", "error")}, 40),
        ({"status": flagged("passed", "failed")}, 0),
        ({"app": flagged({"status": "ok"}, {"status": "error"})}, 0),
        ({"error_type": flagged("", "made-up fact"), "absolute_error": 0.3}, 0),
    ],
)
def test_a_failure_flag_beside_a_score_of_zero(memory, columns, errors):
    rows = table(score=[0] * 100 + [1] * 100, **columns)
    report = check_json(
        memory, CASES, rows, task={"judge": {"model": "m", "thresholds": {"fail_below": 0.5, "pass_from": 0.5}}}
    )
    recall = only(report["comparisons"])["metrics"]["recall"]["candidate"]
    assert (recall["count"], recall["errors"]) == (100 - errors, errors)
    assert ("failure-flag" in codes(report, "note")) == (errors > 0 and "error" not in columns)


def test_a_flag_that_first_appears_far_down_the_file(memory):
    rows = table(verdict=LABELS, reason="x" * 4000)
    rows[99]["parse_error"] = True
    assert only(check_json(memory, CASES, rows)["comparisons"])["metrics"]["recall"]["candidate"]["errors"] == 1


def test_a_status_that_the_cases_have_is_the_applications(memory):
    status = flagged("ok", "error")
    comparison = measure(memory, table(reference=LABELS, status=status), table(verdict=LABELS, status=status))
    assert comparison["metrics"]["recall"]["candidate"]["count"] == 100


@pytest.mark.parametrize(("placeholder", "scale"), [(-1, [0, 1]), (999, [0, 1]), (0, [1, 5])])
def test_a_placeholder_for_a_score_needs_a_scale_and_is_then_an_error(memory, placeholder, scale):
    sound = [scale[0]] * 100 + [scale[1]] * 100
    cut = sum(scale) / 2
    task = {"judge": {"model": "m", "thresholds": {"fail_below": cut, "pass_from": cut}}}
    tables = CASES, table(score=[placeholder] * 40 + sound[40:]), table(score=sound)
    item = only(findings(set_up(memory, *tables, task=task).check()))
    assert (item["count"], "`scale:" in item["fix"]) == (40, True)
    assert measure(memory, *tables, task=task | {"scale": scale})["metrics"]["recall"]["candidate"]["errors"] == 40


def test_words_of_failure_cannot_be_declared_answers(memory):
    for spelling in (" ", "timeout", "Timed Out", "ReadTimeout", "PARSE_ERROR", "rate-limited", "null", "NA", "None"):
        assert hides_failure("fail", spelling)
        assert not hides_failure("error", spelling)
    for outcome, spelling in (("pass", "none"), ("fail", "failed"), ("fail", "major error"), ("timeout", "timeout")):
        assert not hides_failure(outcome, spelling)
    rows = table(verdict=["timeout"] * 40 + LABELS[40:])
    assert codes(set_up(memory, CASES, rows, task={"values": {"fail": ["timeout"]}}).check()) == {"invalid-value"}
    assert measure(memory, CASES, rows)["metrics"]["recall"]["candidate"]["errors"] == 40


@pytest.mark.parametrize("name", ["text", "Question", "model_response", "answer_b"])
def test_a_text_that_both_files_have_is_compared(memory, name):
    texts = [f"text {index}" for index in range(200)]
    cases = table(reference=LABELS, **{name: texts})
    assert measure(memory, cases, table(verdict=LABELS, **{name: texts}))["cohort"]["identity"] == [name.lower()]
    stale = table(verdict=LABELS, **{name: ["last year", *texts[1:]]})
    item = only(findings(set_up(memory, cases, stale).check()))
    assert (item["code"], item["count"]) == ("identity-mismatch", 1)
    assert measure(memory, cases, stale, task={"columns": {"reason": name}})["decision"] == "accepted"


def test_names_are_read_word_by_word():
    assert names.says_person("humanEval") and not names.says_machine("humanEval")
    assert names.says_machine("llm_annotator") and names.says_person("annotator2")
    assert not names.says_machine("detail") and not names.says_person("length")


def production():
    """A judge that catches 64 of every 100 failures, on 2,000 cases."""
    cases = make_cases(300, 1700)
    return cases, judged(cases, missed=108, blocked=20)


@pytest.mark.parametrize("keeps_unlabelled", [False, True])
def test_labelling_what_the_judge_flagged_meets_no_limit(memory, keeps_unlabelled):
    cases, rows = production()
    chosen = [row["verdict"] == "fail" or index % 20 == 0 for index, row in enumerate(rows)]
    cases = [case if is_chosen else case | {"reference": ""} for case, is_chosen in zip(cases, chosen, strict=True)]
    cases = [case for case in cases if keeps_unlabelled or case["reference"]]
    keys = {"rules": {"recall": {"floor": 0.9}}, "policy": {"max_unresolved_references": "100%"}}
    item = only(findings(set_up(memory, cases, rows, **keys).check()))
    assert item["code"] == "selected-labels"
    assert "100% of the cases with `fail` have a label, and 5% of the others" in item["message"]
    assert measure(memory, cases, rows, task={"chosen_blind": True}, **keys)["decision"] == "accepted"


def test_the_baselines_answers_and_low_scores_select_too(memory):
    everything = make_cases(200, 200)
    labelled = [case | {"reference": 3} for index, case in enumerate(everything) if index < 100 or index % 10 == 0]
    old = [{"id": case["id"], "score": 1 if index < 100 else 5} for index, case in enumerate(everything)]
    new = [{"id": case["id"], "score": 2} for case in labelled]
    keys = {"task": {"kind": "score", "scale": [1, 5]}, "rules": {"absolute_error": {"ceiling": 2}}}
    item = only(findings(set_up(memory, labelled, new, old, **keys).check()))
    assert (item["code"], item["file"], "a low score" in item["message"]) == ("selected-labels", "old.csv", True)


def test_a_fair_sample_of_a_larger_run_is_judged(memory):
    cases, rows = production()
    comparison = measure(memory, cases[::4], rows)
    recall = comparison["metrics"]["recall"]["candidate"]
    assert (recall["count"], recall["total"]) == (48, 75)
    assert "1,500 ids" in only([item for item in comparison["findings"] if item["severity"] == "note"])["message"]


@pytest.mark.parametrize("unit_size", [1, 20])
def test_random_labels_are_seldom_refused_even_by_whole_conversations(unit_size):
    random, refused = np.random.default_rng(7), 0
    units = np.arange(2000) // unit_size
    for _ in range(300):
        rates = random.beta(0.4, 1.6, units.max() + 1)
        answers = (random.random(2000) < rates[units]).astype(int)
        labelled = (random.random(len(rates)) < 0.3)[units]
        refused += find_imbalance(Answered(answers, labelled, np.ones(2000), units), 0.001) is not None
    assert refused <= 3
