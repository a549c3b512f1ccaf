"""The pool through the command line: honest work gets through, and no shortcut does."""

import re
import shutil

import pytest
from pooled import CASES, ORDER, POOL, differing_on, equal_judge, old_judge, results, texts, truth
from support import codes, findings


def paired_rule(report):
    return next(item for item in report["comparisons"][0]["requirements"] if item["rule"] == "max_regression")


def named_pool_cases(text):
    return set(re.findall(r"u\d{4}", text))


def test_labels_on_disagreements_settle_a_close_call(proposed):
    before = proposed.run("check", "--base", "main", "--format", "markdown")
    assert before.status == 3
    assert re.search(r"Label (about|up to) \*\*\d+ cases\*\*: `evalgate label t`", before.out)

    asked = proposed.label_everything()
    assert asked == [name for name in ORDER if equal_judge(name) != old_judge(name)]
    report = proposed.check("--base", "main", "--rev", proposed.commit())
    rule, pool = paired_rule(report), report["comparisons"][0]["pool"]
    assert (report["decision"], rule["settled_by"]) == ("accepted", "pool")
    assert rule["lower"] < -0.02 < rule["pool"]["lower"] < rule["pool"]["estimate"] < rule["pool"]["upper"]
    assert rule["pool"]["labels"] == len(set(asked) & set(ORDER[: rule["pool"]["cases"]]))
    assert (pool["answered"], pool["disagreements"], pool["labels"], pool["new_labels"]) == (2400, 120, 120, 120)
    comment = proposed.run("check", "--base", "main", "--format", "markdown").out
    assert "this change brings 120 labels" in comment
    assert f"(by {rule['pool']['cases']:,} pool cases with {rule['pool']['labels']} labels)" in comment

    # The record keeps its meaning when the next candidate starts after its labels.
    proposed.land()
    assert proposed.check("next")["decision"] == "accepted"


def test_a_judge_that_rarely_differs_needs_no_label(team):
    team.propose(differing_on(1, of=200), ORDER[:900])
    rule = paired_rule(team.review())
    assert (rule["status"], rule["settled_by"], rule["pool"]["labels"]) == ("met", "pool", 0)


def test_each_route_has_half_of_alpha(team):
    team.propose(differing_on(0, 10, 20, 30), [])
    with_pool = paired_rule(team.review())
    assert (with_pool["status"], with_pool["settled_by"]) == ("met", "cases")
    team.edit("evalgate.yaml", "    pool: pool\n", "")
    team.write("policies/p.yaml", team.read("policies/p.yaml") + "confidence: 0.975\n")
    assert paired_rule(team.check("next"))["lower"] == with_pool["lower"]


def test_a_failure_on_the_pool_overrules_cases_that_the_judge_was_tuned_on(team):
    worse = differing_on(1, 2, 3, 4)
    team.propose(lambda name: truth(name) if name in CASES else worse(name), ORDER[:600])
    assert team.review()["decision"] == "accepted"
    # Labels that somebody gave all the same.
    fingerprint = team.review()["comparisons"][0]["candidate"]["fingerprint"]
    team.write(
        "pool.labels.csv", [{"id": name, "reference": truth(name), "fingerprint": fingerprint} for name in ORDER[:600]]
    )
    team.succeed("pin")
    report = team.review()
    assert (report["decision"], paired_rule(report)["settled_by"]) == ("rejected", "pool")


def test_skipping_the_unwelcome_labels_does_not_help(team):
    worse = differing_on(0, 1, 2, 3)
    team.propose(worse)
    team.label_everything(lambda name: truth(name) if worse(name) == truth(name) else "skip")
    report = team.review()
    assert (report["decision"], report["comparisons"][0]["pool"]["skipped"]) == ("inconclusive", 180)


@pytest.fixture
def memorised(team):
    """A worse judge asks for 100 labels. Its successor knows them by heart, and is no better elsewhere."""
    worse = differing_on(0, 1, 2, 3)
    team.propose(worse)
    rows = team.export("--count", 100)
    team.answer(rows)
    seen = {row["id"] for row in rows}
    team.judge = lambda name: truth(name) if name in seen else worse(name)
    team.seen = seen
    return team


def test_a_judge_that_memorised_earlier_labels_starts_after_them(memorised):
    memorised.propose(memorised.judge, prompt="third")
    spent = max(map(ORDER.index, memorised.seen)) + 1
    assert memorised.review()["comparisons"][0]["pool"]["spent"] == spent
    assert set(memorised.label_everything()).isdisjoint(ORDER[:spent])
    assert memorised.review()["decision"] == "rejected"


def test_discarding_the_labels_does_not_unspend_them(memorised):
    assert "would overwrite the pool's labels" in memorised.run("cases", "next", "--output", "pool.labels.csv").err
    (memorised.path / "pool.labels.csv").unlink()
    memorised.propose(memorised.judge, prompt="third")
    assert {row["id"] for row in memorised.rows("pool.labels.csv")} == memorised.seen
    # Nor does keeping only the new judge's rows.
    memorised.export("--count", 1)
    memorised.write("pool.labels.csv", memorised.rows("pool.labels.csv")[-1:])
    memorised.succeed("pin")
    assert len(memorised.rows("pool.labels.csv")) == 101
    assert memorised.review()["decision"] == "inconclusive"


def test_labels_cannot_be_signed_over_to_the_next_judge(memorised, tmp_path):
    memorised.commit()
    earlier = memorised.rows("pool.labels.csv")[0]["fingerprint"]
    memorised.propose(memorised.judge, prompt="third")
    memorised.edit("pool.labels.csv", earlier, memorised.review()["comparisons"][0]["candidate"]["fingerprint"])
    memorised.succeed("pin")
    assert codes(memorised.review()) == {"pool-changed"}


@pytest.mark.parametrize("arm", ["new.csv", "old.csv"])
def test_results_with_a_gap_in_the_order_are_refused(proposed, arm):
    worse = differing_on(1, 2, 3, 4)
    proposed.write("new.csv", results(worse, CASES + POOL, "because-worse"))
    agreeing = [name for name in POOL if worse(name) == old_judge(name)]
    proposed.write(arm, [row for row in proposed.rows(arm) if row["id"] in {*CASES, *agreeing}])
    proposed.succeed("pin")
    result = proposed.run("check", "--base", "main")
    assert result.status == 2
    assert "pool-gap" in result.text
    assert not named_pool_cases(result.text)


def test_one_judge_cannot_answer_the_pool_for_both(proposed):
    rows = [*proposed.rows("old.csv")[: len(CASES)], *results(equal_judge, POOL, "because-second")]
    proposed.write("old.csv", rows)
    proposed.succeed("pin")
    report = proposed.review()
    assert codes(report) == {"stale-results"}

    # A fingerprint on some of the pool's rows says nothing of the others.
    for file, role in (("old.csv", "baseline"), ("new.csv", "candidate")):
        *rest, last = proposed.rows(file)
        proposed.write(file, [*rest, last | {"fingerprint": report["comparisons"][0][role]["fingerprint"]}])
    proposed.succeed("pin")
    assert codes(proposed.review()) == {"stale-results"}

    # Judges that really agree so well on the pool can say who answered.
    for file, role in (("old.csv", "baseline"), ("new.csv", "candidate")):
        fingerprint = report["comparisons"][0][role]["fingerprint"]
        proposed.write(file, [row | {"fingerprint": fingerprint} for row in proposed.rows(file)])
    proposed.succeed("pin")
    assert proposed.review()["decision"] == "accepted"


EASY = [texts(name) for name in POOL if equal_judge(name) == old_judge(name)]


@pytest.mark.parametrize("table", ["pool/01.csv", "pool/00.csv"], ids=["edited", "reordered"])
def test_a_change_cannot_bring_its_own_pool(proposed, table):
    proposed.write(table, EASY)
    proposed.succeed("pin")
    report = proposed.review()
    assert (report["decision"], codes(report)) == ("invalid_input", {"pool-changed"})
    assert "policy-loosened" in codes(report, "warning")


def test_a_comparison_cannot_leave_out_the_pool_or_its_labels(proposed):
    pinned = proposed.read("comparisons/next.yaml")
    proposed.export()
    assert codes(proposed.review()) == {"stale-pin"}
    proposed.write("comparisons/next.yaml", pinned[: pinned.index("pool:")])
    assert codes(proposed.review()) == {"not-pinned"}


def test_only_a_further_table_is_no_loosening(team):
    team.write("pool/02.csv", [texts("v0001")])
    report = team.review()
    assert (report["decision"], report["change"]["edits"]) == ("accepted", ["adds 1 table to the pool of `t`"])
    team.write("pool/02.csv", [{"id": "v0001"}])
    assert codes(team.review()) == {"missing-column"}

    team.git("clean", "-fdq")
    team.edit("evalgate.yaml", "    pool: pool\n", "")
    assert team.review()["decision"] == "awaiting_approval"
    team.land()
    team.edit("evalgate.yaml", "    policy: p\n", "    policy: p\n    pool: pool\n")
    assert team.review()["decision"] == "awaiting_approval"


def test_merged_labels_stay_as_they_are_and_out_of_the_cases(proposed):
    asked = proposed.label_everything()
    proposed.land()
    cases, labels = proposed.rows("cases.csv"), proposed.read("pool.labels.csv")

    proposed.write("pool.labels.csv", labels.replace(",pass,", ",fail,", 1))
    report = proposed.review()
    assert report["decision"] == "awaiting_approval"
    assert "1 merged label" in findings(report, "warning")[0]["message"]
    proposed.write("pool.labels.csv", labels)

    for new_id in (str, lambda name: f"renamed-{name}"):
        moved = [texts(name) | {"id": new_id(name), "reference": truth(name)} for name in asked]
        proposed.write("cases.csv", cases + moved)
        assert codes(proposed.review()) == {"pool-leak"}


def test_cases_picked_from_the_pool_by_hand_need_approval(team):
    picked = [texts(name) | {"reference": truth(name)} for name in ORDER[5:20]]
    team.write("cases.csv", team.rows("cases.csv") + picked)
    assert team.review()["decision"] == "awaiting_approval"


def test_no_output_names_an_unspent_case(proposed, tmp_path):
    outputs = [tmp_path / f"report.{ending}" for ending in ("md", "json", "xml", "html")]
    told = proposed.run("check", "--base", "main", *(word for path in outputs for word in ("--output", path))).text
    told += "".join(path.read_text("utf-8") for path in outputs)
    told += proposed.succeed("cases", "next", "--kind", "all").text + proposed.succeed("plan", "t").text
    told += proposed.run("audit").text
    proposed.edit("new.csv", f"{ORDER[3]},", f"{ORDER[3]},un")
    proposed.succeed("pin")
    broken = proposed.run("check", "--base", "main", "--format", "json")
    assert codes(broken.json) == {"unreadable-value"}
    assert not named_pool_cases(told + broken.text)


def test_every_open_rule_gets_a_step_in_cases(team):
    def next_step():
        comment = team.run("check", "next", "--format", "markdown").out
        return next(line for line in comment.splitlines() if line.startswith("**Next:**"))

    team.propose(equal_judge, [])
    assert re.search(r"Run both judges on about \*\*[\d,]+ more pool cases\*\*.* will need a label", next_step())
    team.write("policies/p.yaml", "requirements: {accuracy: {floor: 87%}}")
    assert re.search(r"Label about \*\*(\d+) more cases\*\*.*`evalgate label t --sample \1`", next_step())
    team.git("checkout", "policies")
    team.write("pool/01.csv", [texts(name) for name in ORDER[:12]])
    team.propose(equal_judge, ORDER[:12])
    assert re.search(r"[Aa]dd about \*\*[\d,]+ unlabelled cases\*\* to `pool`", next_step())
    team.edit("evalgate.yaml", "    pool: pool\n", "")
    assert re.search(r"Add about \*\*[\d,]+ unlabelled cases\*\* as the task's `pool`", next_step())


def test_a_single_table_that_ran_out_becomes_a_folder_and_the_labels_go_on(team):
    team.git("rm", "-qr", "pool")
    team.write("pool.csv", [texts(name) for name in ORDER[:200]])
    team.edit("evalgate.yaml", "pool: pool\n", "pool: pool.csv\n")
    team.land()
    team.git("checkout", "-qb", "judge")
    team.propose(equal_judge, ORDER[:200])
    first = team.label_everything()
    assert "move `pool.csv` into that folder" in team.run("check", "--base", "main").out
    team.commit()

    team.git("checkout", "-q", "change")
    (team.path / "pool").mkdir()
    team.git("mv", "pool.csv", "pool/01.csv")
    team.write("pool/02.csv", [texts(name) for name in ORDER[200:]])
    team.edit("evalgate.yaml", "pool: pool.csv\n", "pool: pool\n")
    assert team.review()["decision"] == "accepted"
    team.land()

    team.git("checkout", "-q", "judge")
    team.git("merge", "-q", "--no-edit", "main")
    team.propose(equal_judge)
    assert set(first).isdisjoint(team.label_everything())
    report = team.review()
    assert (report["decision"], report["comparisons"][0]["pool"]["labels"]) == ("accepted", 120)


def test_two_branches_that_both_label_merge_without_a_conflict(proposed):
    asked = proposed.export("--count", 5)
    proposed.commit()
    proposed.git("switch", "-qc", "other", "main")
    sampled = proposed.export("--sample", 5)
    proposed.commit()
    proposed.git("merge", "-q", "--no-edit", "change")
    merged = [row["id"] for row in proposed.rows("pool.labels.csv")]
    assert sorted(merged) == sorted(row["id"] for row in asked + sampled)


def test_a_broken_pool_is_named_where_new_cases_could_come_from_it(team):
    team.write("pool/01.csv", team.read("pool/01.csv") + "ragged\n")
    team.land()
    team.write("cases.csv", [*team.rows("cases.csv"), texts("c9999") | {"reference": "pass"}])
    assert "check-skipped" in codes(team.review(), "warning")


def on_main(team, edit):
    """Another pull request lands, and the open branch merges it in."""
    team.commit()
    team.git("switch", "-q", "main")
    edit()
    team.commit()
    team.git("switch", "-q", "change")
    team.git("merge", "-q", "main", "-m", "Merge")


def test_cases_that_push_asked_units_out_of_the_pool_do_not_clear_a_judge(team):
    def worse_on_the_pool(name):
        return differing_on(1, 2, 3, 4)(name) if name.startswith("u") else old_judge(name)

    team.propose(worse_on_the_pool)
    sheet = team.export("--count", 50)
    team.answer(sheet)
    team.succeed("pin")
    assert team.review()["decision"] == "rejected"
    asked = [row["id"] for row in sheet]
    added = [{"id": f"c9{name[1:]}", "input": texts(name)["input"], "output": "Other"} for name in asked]
    added = [case | {"reference": truth(case["id"])} for case in added]
    on_main(team, lambda: team.write("cases.csv", team.rows("cases.csv") + added))
    team.propose(worse_on_the_pool, pool=[case["id"] for case in added] + POOL)
    assert team.review()["decision"] == "inconclusive"


def test_cases_stay_spent_when_the_pool_moves(team):
    team.propose(equal_judge)
    team.label_everything()

    def move():
        team.git("mv", "pool", "traffic")
        team.edit("evalgate.yaml", "pool: pool", "pool: traffic")

    on_main(team, move)
    team.propose(equal_judge, prompt="tuned to the sheet")
    assert "pool-changed" in codes(team.review())
    team.git("mv", "pool.labels.csv", "traffic.labels.csv")
    team.succeed("pin")
    assert not codes(team.review())


def test_cases_stay_spent_that_were_asked_in_a_commit_with_broken_settings(team):
    team.propose(equal_judge)
    team.label_everything()
    settings = team.read("evalgate.yaml")
    team.write("evalgate.yaml", "tasks: [")
    team.commit()
    team.write("evalgate.yaml", settings)
    team.remove("pool.labels.csv")
    shutil.rmtree(team.path / ".git/evalgate")  # as in a fresh clone
    team.propose(equal_judge, prompt="tuned to the sheet")
    assert "pool-changed" in codes(team.review())
