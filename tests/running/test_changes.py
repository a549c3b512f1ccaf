"""Edit, `evalgate run`, commit. The judge's own log counts its calls."""

import shutil

import pytest


def test_an_improvement_and_a_second_edit_after_review(shop):
    shop.set_judge("new", missed=2)
    result = shop.run("run", "--decision", "Catch more.")
    assert (result.status, shop.calls()) == (0, {"new": shop.ids(120)})
    assert "needs 120 calls" in result.err and "at a cost of 480" in result.err and "Accepted" in result.out
    assert shop.in_ci() == "accepted"
    assert shop.git("check-attr", "linguist-generated", "evidence/t/runs/edit.jsonl").endswith(": set")

    added = "# asked for in review\nrequirements: {recall: {min_improvement: 1%}}\n"
    shop.write("comparisons/edit.yaml", shop.read("comparisons/edit.yaml") + added)
    shop.set_judge("newer")
    assert (shop.run("run", "--jobs", "3").status, shop.calls()) == (0, {"newer": shop.ids(120)})
    assert added in shop.read("comparisons/edit.yaml") and "Catch more." in shop.read("comparisons/edit.yaml")
    assert shop.in_ci() == "accepted"

    # A teammate goes back to the first edit, whose answers are only in the branch's history.
    teammate = shop.fresh_clone()
    teammate.set_judge("new", missed=2)
    assert (teammate.run("run").status, teammate.calls()) == (0, {})


def test_a_regression_gets_no_second_roll(shop):
    shop.set_judge("worse", missed=35)
    assert "Run `evalgate run t`, and commit" in shop.run("check", "--base", "main").out
    result = shop.run("run")
    assert (result.status, shop.calls()) == (1, {"worse": shop.ids(120)})
    assert "Improve the judge, then run `evalgate run t`" in result.out
    shop.git("clean", "-fdxq")
    assert (shop.run("run").status, shop.calls()) == (1, {})
    assert shop.in_ci() == "rejected"
    assert (shop.fresh_clone().run("run").status, shop.calls()) == (1, {})


def test_awkward_texts_arrive_whole_and_other_line_ends_are_the_same_case(new_shop):
    text = 'Größe\u2028"😀"\nReply 0'
    new_shop.edit("cases.csv", "Reply 0\n", '"{}"\n'.format(text.replace('"', '""')))
    assert new_shop.run("run").status == 0
    assert new_shop.logged()[0]["case"]["output"] == text
    new_shop.calls()
    new_shop.edit("cases.csv", "\n", "\r\n")
    assert (new_shop.run("run").status, new_shop.calls()) == (0, {})


def test_a_cheaper_model(shop):
    shop.configure({"model": "small"})
    report = shop.run("run", "--format", "json").json
    cost = report["comparisons"][0]["metrics"]["cost"]
    assert (cost["baseline"]["estimate"], cost["candidate"]["estimate"]) == (4, 1)
    assert (report["decision"], shop.calls(), shop.in_ci()) == ("accepted", {"old": shop.ids(120)}, "accepted")


@pytest.mark.parametrize("is_behind", [False, True])
def test_after_new_labels_the_bases_judge_gets_only_the_new_cases(shop, is_behind):
    shop.git("switch", "-q", "main")
    shop.label(130)
    shop.edit("cases.csv", "Reply 7\n", "Corrected reply 7\n")
    shop.commit()
    shop.git("switch", "-q", "edit")
    if not is_behind:
        shop.git("merge", "-q", "main")
    shop.set_judge("new")
    result = shop.run("run")
    assert result.status == 0, result.text
    assert shop.calls() == {"new": shop.ids(130), "old": ["c007", *shop.ids(120, 130)]}
    assert shop.in_ci() == "accepted"
    assert (shop.fresh_clone().run("run").status, shop.calls()) == (0, {})


def test_the_bases_judge_has_the_ignored_settings_and_none_of_the_edit(new_shop):
    shop = new_shop
    shop.write(".gitignore", ".env\ndist/\n")
    shop.write(".env", "KEY=1")
    shop.write("src/grader/__init__.py", "NAME = 'old'")
    looks = "grader.NAME + str([os.path.exists(name) for name in ('.env', 'dist')])"
    shop.write("judge/rules.py", shop.read("judge/rules.py") + f"import grader\nSETTINGS['name'] = {looks}\n")
    shop.configure({"files": ["judge", "src"]})
    editable = {"PYTHONPATH": str(shop.path / "src")}
    assert shop.run("run", env=editable).status == 0
    shop.commit()
    shop.label(121)
    shop.commit()
    shop.calls()
    shop.write("src/grader/__init__.py", "NAME = 'new'")
    shop.write("dist/grader.js", "new")
    assert shop.run("run", env=editable).status == 0
    assert shop.calls() == {"old[True, False]": ["c120"], "new[True, True]": shop.ids(121)}


def test_a_record_from_the_teams_own_runner_stands(new_shop):
    shop = new_shop
    rows = ["Case;Repeat;Grade;Cost"]
    for number, case in enumerate(shop.ids(120)):
        verdict = "error" if number == 1 else "pass" if number % 2 else "FAIL"
        rows += [f"{case};{repeat};{verdict};0,5" for repeat in (0, 1)]
    shop.write("old.csv", "\n".join(rows))
    arm = {"path": "old.csv", "columns": {"id": "Case", "verdict": "Grade"}}
    shop.write("comparisons/first.yaml", {"task": "t", "candidate": arm})
    assert shop.run("pin").status == 0
    shop.commit()
    shop.label(122)
    shop.commit()
    shop.git("switch", "-qc", "edit")
    shop.set_judge("new")
    assert shop.run("run").status == 0
    assert shop.calls() == {"new": shop.ids(122), "old": ["c001", "c001", "c120", "c120", "c121", "c121"]}
    first = shop.rows("edit.baseline")[0]
    assert (first["verdict"], first["cost"], first["repeat"]) == ("FAIL", 0.5, 1)


def test_again_adds_a_repeat_and_a_begun_repeat_is_finished(shop):
    shop.set_judge("new")
    result = shop.run("run", "--max-calls", "50")
    assert result.status == 5 and "70 calls" in result.err
    assert (shop.run("run", "--again", "--max-calls", "100").status, len(shop.calls()["new"])) == (5, 150)
    assert (shop.run("run").status, len(shop.calls()["new"])) == (0, 90)
    assert [row["repeat"] for row in shop.rows("edit")] == [1, 2] * 120


def test_shards_on_other_machines_are_gathered(shop):
    shop.set_judge("new")
    shop.commit()
    shares = []
    for shard in ("1/2", "2/2"):
        machine = shop.fresh_clone()
        assert machine.run("run", "--shard", shard).status == 0
        shares.append(shop.calls()["new"])
        shards = "evidence/t/runs/shards"
        shutil.copytree(machine.path / shards, shop.path / shards, dirs_exist_ok=True)
    assert sorted(shares[0] + shares[1]) == shop.ids(120)
    assert (shop.run("run").status, shop.calls()) == (0, {})
    assert not list((shop.path / shards).glob("*"))


def test_a_linked_threshold_changes_with_no_call(new_shop):
    shop = new_shop
    shop.write("judge/app.yaml", "cut: 0.5\n")
    shop.configure({"thresholds": dict.fromkeys(("fail_below", "pass_from"), "judge/app.yaml#cut")})
    assert (shop.run("run").status, shop.calls()) == (0, {"old": shop.ids(120)})
    shop.commit()
    shop.git("switch", "-qc", "edit")
    shop.write("judge/app.yaml", "cut: 0.9\n")
    assert "nothing qualifies it" in shop.run("check", "--base", "main").out
    assert (shop.run("run").status, shop.calls(), shop.in_ci()) == (1, {}, "rejected")
    shop.git("reset", "-q", "--hard", "main")
    shop.configure({"thresholds": {"fail_below": 0.5, "pass_from": 0.5}})
    assert shop.check("--base", "main")["decision"] == "rejected"  # the number in app.yaml counts again


def test_a_replaced_candidate_has_still_looked_at_a_sealed_holdout(new_shop):
    shop = new_shop
    shop.write("policies/p.yaml", {"requirements": {"recall": {"floor": 0.6}}, "holdout": {"max_looks": 2}})
    shop.configure(task={"labelled_by": "verifiable"})
    statuses = []
    for name in ("first", "second", "first", "third"):
        shop.set_judge(name)
        result = shop.run("run", mischief="banner")
        statuses.append(result.status)
    assert statuses == [0, 0, 0, 2] and "holdout-spent" in result.text and "nobody`" not in result.err


def test_an_application_is_judged_by_the_judge_that_another_task_qualified(shop):
    shop.git("switch", "-q", "main")
    app = {"cases": "prompts.csv", "policy": "app", "judged_by": "t"}
    shop.configure(app=app)
    shop.write("prompts.csv", [{"id": case} for case in shop.ids(50)])
    shop.write("policies/app.yaml", {"requirements": {"pass_rate": {"floor": 0.8}}})
    shop.write("app.csv", [{"id": case, "verdict": "pass"} for case in shop.ids(50)])
    assert shop.run("new", "app", "--systems", "--candidate", "app.csv").status == 0
    result = shop.run("check", "app", "--format", "markdown")
    assert result.status == 0 and "missed 16.7% of 60 failures" in result.out  # it misses 10
    shop.commit()

    shop.git("switch", "-qc", "better")
    shop.set_judge("new")
    assert "Nothing in" not in shop.run("check", "app").out  # those results are still the old judge's
    assert (shop.run("run").status, shop.calls(), shop.in_ci()) == (0, {"new": shop.ids(120)}, "accepted")
    shop.set_judge("unmeasured")
    shop.write(
        "comparisons/draft.yaml", {"task": "app", "purpose": "system_comparison", "candidate": {"path": "app.csv"}}
    )
    assert "warning[judged-by]" in shop.run("check", "draft").out
    shop.git("reset", "-q", "--hard", "main")
    (shop.path / "comparisons/draft.yaml").unlink()
    shop.configure(app=app | {"judged_by": "app"})
    assert "no `judge` of its own" in shop.run("validate").text
    shop.configure(app={"cases": "prompts.csv", "policy": "app", "judge": {"model": "lenient"}})
    assert "`judged_by`" in shop.run("check", "--base", "main").out


def test_an_unchanged_judge_needs_nothing(shop):
    for tasks in ([], ["t"]):
        assert (shop.run("run", *tasks).status, shop.calls(), shop.git("status", "--short")) == (0, {}, "")


def test_a_fresh_run_asks_again_and_keeps_nothing(shop):
    for _ in range(2):
        assert (shop.run("run", "t", "--fresh", "today.jsonl").status, shop.calls()) == (0, {"old": shop.ids(120)})
    assert shop.git("status", "--short") == "?? today.jsonl"
    shop.configure(task={"audit": {"history": "history.csv"}})
    assert shop.run("record", "t", "--date", "2026-12-01", "--results", "today.jsonl").status == 0


def test_a_judge_that_the_base_has_changed_too_is_not_paid_for(shop):
    shop.git("switch", "-q", "main")
    shop.write("judge/prompt.md", "Be strict.")
    shop.commit()
    shop.git("switch", "-q", "edit")
    shop.set_judge("new")
    result = shop.run("run")
    assert (result.status, shop.calls()) == (2, {}) and "Merge the base" in result.err
    assert shop.check("--base", "main")["findings"][0]["fix"].startswith("Merge the base into this branch first.")
    shop.commit()
    shop.git("merge", "-q", "--no-edit", "main")
    assert shop.check("--base", "main")["findings"][0]["fix"].startswith("Run `evalgate run t`")


def test_the_judge_sees_its_fields_and_no_reference(new_shop):
    shop = new_shop
    shop.edit("cases.csv", "id,reference,language,input", "Case,gold,language,question")
    shop.configure({"fields": ["language"]}, {"columns": {"id": "Case", "reference": "gold", "input": "question"}})
    assert shop.run("run").status == 0
    assert shop.logged()[0]["case"] == {"id": "c000", "input": "Request 0", "output": "Reply 0", "language": "en"}


@pytest.mark.parametrize(("column", "fields"), [("gold_copy", ["gold_copy"]), ("context", None)])
def test_the_references_under_another_name_are_refused(new_shop, column, fields):
    header, *rows = new_shop.read("cases.csv").splitlines()
    new_shop.write("cases.csv", "\n".join([f"{header},{column}", *(f"{row},{',fail,' in row:d}" for row in rows)]))
    new_shop.configure({"fields": fields} if fields else {})
    result = new_shop.run("run")
    assert (result.status, new_shop.calls()) == (2, {}) and "gives away the reference" in result.err


def test_no_other_command_starts_the_judge(shop):
    marker = shop.path.parent / "started"
    shop.configure({"run": f"touch {marker}"})
    shop.commit()
    assert shop.check("--base", "main")["decision"] == "rejected"
    commands = ["check", "validate", "audit", "plan t", "pin", "fingerprint t", "cases t", "new t --waive why"]
    for command in commands:
        shop.run(*command.split())
    assert not marker.exists()
    shop.run("run")
    assert marker.exists()


@pytest.mark.parametrize(
    ("recall", "way_on"),
    [
        ({"floor": 0.6}, ["run", "--no-baseline"]),
        ({"floor": 0.6, "max_regression": 0.1}, ["new", "t", "--waive", "REASON"]),
    ],
)
def test_the_advice_for_a_retired_model_leads_somewhere(shop, recall, way_on):
    shop.git("switch", "-q", "main")
    shop.label(180)
    shop.write("policies/p.yaml", {"requirements": {"recall": recall}})
    shop.commit()
    shop.git("switch", "-qC", "edit")
    shop.set_judge("new")
    result = shop.run("run", mischief="crash")
    assert result.status == 5 and " ".join(way_on[1:]) in " ".join(result.err.split())
    assert shop.run(*way_on).status == 0
    assert shop.in_ci() in ("accepted", "waived")


def test_an_edit_after_an_accepted_run_shows_one_verdict(shop):
    shop.set_judge("new")
    assert "Accepted" in shop.run("run").out
    shop.set_judge("newer")
    page = shop.run("check", "--base", "main", "--format", "markdown").out
    assert "Rejected" in page and "Accepted" not in page and "`edit` is about another version of the judge" in page


def test_a_record_does_not_answer_what_the_task_now_sends(new_shop):
    """The judge is shown a further text, so its recorded run is neither its run now nor a fair baseline."""
    new_shop.edit("cases.csv", "input", "asked")
    assert new_shop.run("run").status == 0
    new_shop.configure(task={"columns": {"input": "asked"}})
    new_shop.commit()
    clone = new_shop.fresh_clone()
    clone.git("switch", "-qc", "edit")
    clone.set_judge("new")
    clone.calls()
    assert clone.run("run").status == 0
    assert clone.calls() == {"old": clone.ids(120), "new": clone.ids(120)}


def test_the_judge_before_a_waiver_is_started_though_its_task_was_renamed(shop):
    shop.git("switch", "-q", "main")
    shop.set_judge("waived", missed=50)
    assert shop.run("new", "t", "--waive", "Urgent").status == 0
    shop.commit()
    shop.edit("evalgate.yaml", '"t"', '"u"')
    for file in shop.path.glob("comparisons/*"):
        shop.edit(f"comparisons/{file.name}", "task: t\n", "task: u\n")
    shop.label(140)
    shop.commit()
    shop.git("switch", "-qC", "edit")
    shop.set_judge("new")
    assert shop.run("run").status == 0
    assert shop.calls() == {"old": shop.ids(120, 140), "new": shop.ids(140)}
