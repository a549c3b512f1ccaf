"""`init --run` needs only labels and a judge."""


def test_the_first_results_are_made_once_and_later_changes_are_held_against_them(new_shop):
    shop = new_shop
    init = ["init", "--task", "t", "--cases", "cases.csv", "--judge", "judge", "--run", shop.without_evalgate()]
    shop.edit("cases.csv", "id,reference,language,input,output", "case_id,human_label,language,question,response")
    shop.edit("judge/rules.py", '"verdict": "fail" if is_caught else "pass", "score"', '"verdict": is_caught, "noise"')

    # It cannot know what `true` means. Asking again costs no call.
    assert shop.run(*init).status == 2
    assert shop.logged()[0]["case"] == {"id": "c000", "input": "Request 0", "output": "Reply 0"}
    assert shop.calls() == {"old": shop.ids(120)} and not (shop.path / "evidence").exists()
    result = shop.run(*init, "--fail", "true", "--pass", "false")
    assert (result.status, shop.calls()) == (0, {}), result.text
    assert (shop.run("run").status, shop.calls()) == (0, {})
    assert [path.name for path in (shop.path / "comparisons").iterdir()] == ["first.yaml"]
    shop.commit()

    shop.git("switch", "-qc", "edit")
    shop.set_judge("new")
    assert (shop.run("run").status, shop.calls(), shop.in_ci()) == (0, {"new": shop.ids(120)}, "accepted")


def test_the_labels_are_not_shown_as_a_field(new_shop):
    new_shop.edit("cases.csv", "id,reference", "id,human_label")
    result = new_shop.run(
        "init", "--cases", "cases.csv", "--run", new_shop.without_evalgate(), "--field", "human_label"
    )
    assert (result.status, new_shop.calls()) == (2, {}) and "holds the reference" in result.err


def test_results_or_a_command(new_shop):
    new_shop.without_evalgate()
    result = new_shop.run("init", "--cases", "cases.csv")
    assert result.status == 2 and "`--run COMMAND`" in result.err
