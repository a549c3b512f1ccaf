import pytest
from scenario import only, with_column
from support import findings

from evalgate.config.document import read_document
from evalgate.model.config import Config
from evalgate.model.fields import KeySection
from evalgate.model.policy import Policy
from evalgate.model.task import Settings
from evalgate.pull_request.loosening import settings_loosenings, terms_loosenings, weakened_keys

P, S = "policies/p.yaml", "evalgate.yaml"
STRICT = """\
  cost: {ceiling: 2, cap: 9}
  accuracy: {max_regression: 0.05, min_improvement: 0.01}
slices:
  - where: {language: [de, fr]}
    minimum_release_support: 30
    requirements: {recall: {floor: 0.8}}
  - {each: language, skip_below: 10, requirements: {recall: {floor: 0.7}}}
confidence: 0.99
minimum_release_support: 20
weight: unit
verify_identity: true
max_excluded: 0.01
max_unresolved_references: 0.05
holdout: {max_looks: 3}
required_approval_stage: release
"""
TASK = "    policy: p\n    blocks_on: failure\n    scale: [0, 1]\n    values: {fail: [bad]}\n"


@pytest.fixture(scope="module")
def strict_files(template):
    settings = (template / S).read_text().replace("    policy: p\n", TASK)
    other = "  other: {approvers: [third-login, fourth-login], required: 2}\n"
    settings = settings.replace("override_approval_stage: nobody", other + "override_approval_stage: release")
    return {S: settings, P: (template / P).read_text() + STRICT}


@pytest.fixture
def strict(team, strict_files):
    for name, text in strict_files.items():
        team.write(name, text)
    cases = with_column(with_column(team.cases, "language", lambda _: "de"), "group", lambda index: f"g{index}")
    team.write("cases.csv", with_column(cases, "output", lambda index: f"text {index}."))
    team.land()
    return team


def loosenings_of(files, file, old, new):
    def load(texts):
        settings, policy = read_document(texts[S].encode(), S, Settings), read_document(texts[P].encode(), P, Policy)
        assert settings.findings + policy.findings == []
        return Config(settings.value, settings.origin, {"p": (policy.value, policy.origin)})

    assert old in files[file]
    before, after = load(files), load(files | {file: files[file].replace(old, new)})
    found = [*settings_loosenings(before, after), *terms_loosenings(before.terms("t"), after.terms("t"))]
    return [item.message for item in found]


def loosenings(report):
    return [item["message"] for item in findings(report, "warning") if item["code"] == "policy-loosened"]


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        (P, "floor: 0.9", "floor: 0.8", "recall floor 90% → 80%"),
        (P, "false_block: {ceiling: 0.1}", "false_block: {ceiling: 0.125}", "`false_block` ceiling 10% → 12.5%"),
        (P, "max_regression: 0.05", "max_regression: 0.06", "5% → 6%"),
        (P, "min_improvement: 0.01", "min_improvement: 0", "1% → 0%"),
        (P, "floor: 0.9", "floor: 0.95, basis: estimate", "no confidence"),
        (P, "  recall: {floor: 0.9}\n", "", "recall floor 90% dropped"),
        (P, "cap: 9", "cap: 8", "cap 9 → 8"),
        (P, ", cap: 9", "", "cap 9 → none"),
        (P, "[de, fr]", "[de]", "where `language` is `de` or `fr` dropped"),
        (P, "each: language", "each: group", "for each `language` dropped"),
        (P, "support: 30", "support: 29", "support 30 → 29"),
        (P, "skip_below: 10", "skip_below: 11", "10 → 11"),
        (P, "confidence: 0.99", "confidence: 0.98", "`confidence` 99% → 98%"),
        (P, "support: 20", "support: 19", "`minimum_release_support` `20` → `19`"),
        (P, "weight: unit", "weight: case", "`weight`"),
        (P, "identity: true", "identity: false", "`verify_identity`"),
        (P, "excluded: 0.01", "excluded: 0.02", "`max_excluded` 1% → 2%"),
        (P, "references: 0.05", "references: 0.06", "5% → 6%"),
        (P, "max_looks: 3", "max_looks: 4", "`holdout`"),
        (P, "holdout: {max_looks: 3}\n", "", "`holdout`"),
        (P, "required_approval_stage: release\n", "", "`required_approval_stage`"),
        (P, "stage: release", "stage: other", "`required_approval_stage`"),
        (S, "blocks_on: failure", "blocks_on: nothing", "`blocks_on`"),
        (S, "[0, 1]", "[0, 2]", "`scale`"),
        (S, "{fail: [bad]}", "{pass: [bad]}", "`values`"),
        (S, "[bad]", "[bad, worse]", "`values`"),
        (S, "verifiable", "human", "`labelled_by`"),
        (S, "    policy: p\n", "    policy: p\n    columns: {group: id}\n", "`columns.group`"),
        (S, "[judge]", "[judge/prompt.md, judge/tone.md]", "no longer protects `judge`"),
        (S, "    judge:\n      files: [judge]\n      model: m1\n", "", "`judge.model` dropped"),
        (S, "[first-login,", "[fifth-login, first-login,", "`fifth-login` added"),
        (S, "first-login, ", "", "`first-login` removed"),
        (S, "required: 2", "required: 1", "2 → 1"),
        (S, "  other: {approvers: [third-login, fourth-login], required: 2}\n", "", "stage `other` dropped"),
        (S, "override_approval_stage: release\n", "", "`override_approval_stage`"),
    ],
)
def test_an_edit_that_loosens(strict_files, file, old, new, words):
    assert any(words in message for message in loosenings_of(strict_files, file, old, new))


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        (P, "floor: 0.9", "floor: 0.8", "recall floor 90% → 80%"),
        (S, "blocks_on: failure", "blocks_on: nothing", "`blocks_on`"),
        (S, "first-login, ", "", "`first-login` removed"),
        ("cases.csv", "c000,fail", "c000,pass", "1 case relabelled fail → pass"),
        ("cases.csv", "c000,fail", "c000,", "1 case relabelled fail → unresolved"),
        ("cases.csv", "c000,fail,de,g0,text 0.\n", "", "1 case removed"),
        ("cases.csv", ",g1,", ",g2,", "1 case regrouped"),
        ("cases.csv", "c000,fail,de", "c000,fail,en", "1 case given another `language`"),
        ("cases.csv", "c000,fail,de", "c000,fail,", "1 case given another `language`"),
        ("cases.csv", "text 1.", "easier", "1 case given another `output`"),
        ("cases.csv", "text 1.", "", "1 case given another `output`"),
        ("cases.csv", ",output", ",unused", "200 cases given another `output`"),
    ],
)
def test_a_loosening_is_told_first_and_awaits_the_override(strict, file, old, new, words):
    if words.endswith("another `output`") and new != "easier":  # with `verify_identity` it is invalid as well
        strict.edit(P, "verify_identity: true\n", "")
        strict.land()
    strict.edit(file, old, new)
    report = strict.check("--base", "main")
    assert any(words in message for message in loosenings(report)), report["findings"]
    assert (report["findings"][0]["code"], report["decision"], report["exit_code"]) == (
        "policy-loosened",
        "awaiting_approval",
        4,
    )


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (P, "floor: 0.9", "floor: 95%"),
        (P, "floor: 0.9", "floor: 0.9, max_regression: 0.1"),
        (P, "[de, fr]", "[FR, de]"),
        (P, "cap: 9", "cap: 10"),
        (P, "confidence: 0.99", "confidence: 0.995"),
        (P, "support: 20", "support: 21"),
        (P, "skip_below: 10, ", ""),
        (P, "max_looks: 3", "max_looks: 2"),
        (P, "excluded: 0.01", "excluded: 0"),
        (S, "    blocks_on: failure\n", "    description: Reworded\n"),
        (S, "first-login", "First-Login"),
        (S, "required: 1", "required: 2"),
    ],
)
def test_what_is_plainly_stricter_or_neutral_is_no_loosening(strict_files, file, old, new):
    assert loosenings_of(strict_files, file, old, new) == []


def test_stricter_rules_and_further_cases_merge_with_no_approval(strict):
    strict.edit(P, "floor: 0.9", "floor: 95%")
    strict.edit("cases.csv", "c000,fail,de", "new,fail,de,g,t\nc000,FAIL,DE")
    report = strict.check("--base", "main")
    assert (loosenings(report), report["decision"]) == ([], "accepted")


def test_a_key_that_declares_no_direction_loosens_with_any_edit():
    class Later(KeySection, frozen=True):
        knob: int = 0

    assert list(weakened_keys(Later(1), Later(2))) == [(("knob",), "`knob` `1` → `2`")]


def test_a_dropped_or_replaced_record_is_a_loosening_and_a_renamed_one_is_not(team):
    team.git("mv", "comparisons/c.yaml", "comparisons/d.yaml")
    assert loosenings(team.review()) == []
    team.remove("comparisons/d.yaml")
    assert loosenings(team.review()) == ["stored comparison `c` dropped"]
    team.git("reset", "-q", "--hard", "main")
    team.append("comparisons/c.yaml", "decision: Reworded.\n")
    assert loosenings(team.review()) == []
    team.append("comparisons/c.yaml", "phase: shadow\n")
    assert loosenings(team.review()) == ["stored comparison `c` replaced"]
    team.git("reset", "-q", "--hard", "main")
    team.run_judge(0, "new.csv")
    team.succeed("pin", "c")
    assert loosenings(team.review()) == ["stored comparison `c` replaced"]


@pytest.mark.rule
def test_a_waiver_cannot_be_quietly_extended(team):
    team.succeed("new", "t", "--waive", "Soon", "--expires", "2027-01-01")
    team.land()
    team.edit("comparisons/waiver.yaml", "2027", "2037")
    assert loosenings(team.review()) == ["stored comparison `waiver` replaced"]


@pytest.mark.rule
@pytest.mark.parametrize(
    ("kind", "old", "new", "words"),
    [
        ("label", "b", "a", "1 case relabelled `b` → `a`"),
        ("score\n    scale: [1, 5]", 2, 2.5, "1 case given another reference score"),
    ],
)
def test_relabelling_of_other_kinds(team, kind, old, new, words):
    team.edit(S, "policy: p", f"policy: p\n    kind: {kind}")
    team.write(P, "requirements: {error_rate: {ceiling: 0.5}}")
    team.write("cases.csv", [{"id": 1, "reference": old}, {"id": 2, "reference": old}, {"id": 3, "reference": old}])
    team.land()
    team.write("cases.csv", [{"id": 1, "reference": new}, {"id": 2, "reference": old}, {"id": 3, "reference": old}])
    assert only(loosenings(team.review())).endswith(words)


@pytest.mark.rule
def test_the_report_says_whether_the_active_judge_gains_by_it(team):
    team.edit(P, "floor: 0.9", "floor: 0.999")
    team.land()
    team.edit(P, "floor: 0.999", "floor: 0.9")
    report = team.review()
    note = only(findings(report, "note"))
    assert (report["decision"], note["code"]) == ("accepted", "record-rechecked")
    assert "from rejected to accepted" in note["message"]


@pytest.mark.rule
def test_merging_two_labels_relabels_their_cases(team):
    team.edit(S, "policy: p", "policy: p\n    kind: label")
    team.write(P, "requirements: {accuracy: {floor: 0.9}}")
    team.land()
    team.edit(S, "kind: label", "kind: label\n    values: {pass: [fail]}")
    assert loosenings(team.review())[-1].endswith("100 cases relabelled fail → pass")


@pytest.mark.rule
def test_the_support_of_each_slice(team):
    team.append(P, "slices: [{each: reference, minimum_release_support: 9, requirements: {accuracy: {floor: 0.5}}}]\n")
    team.land()
    team.edit(P, "support: 9", "support: 8")
    assert "support 9 → 8" in only(loosenings(team.review()))


@pytest.mark.rule
def test_a_warning_elsewhere_does_not_excuse_a_dropped_record(team):
    team.edit(S, ", second-login", "")
    team.land()
    team.remove("comparisons/c.yaml")
    assert loosenings(team.review()) == ["stored comparison `c` dropped"]


@pytest.mark.rule
def test_a_small_cap_is_dropped(team):
    team.append(P, "  cost: {ceiling: 0.01, cap: 0.05}\n")
    team.land()
    team.edit(P, ", cap: 0.05", "")
    assert "cap 0.05 → none" in only(loosenings(team.review()))


def test_a_first_cap_lets_a_rule_be_met_and_so_loosens(strict_files):
    uncapped = strict_files | {P: strict_files[P].replace(", cap: 9", "")}
    assert loosenings_of(uncapped, P, "ceiling: 2", "ceiling: 2, cap: 3") == ["cost ceiling cap none → 3"]
