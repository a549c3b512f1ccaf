import json
import subprocess
import sys

import jsonschema
import pytest
import yaml
from scenario import only, set_up
from support import PROJECT, evalgate

SETTINGS = "version: 1\ntasks:\n  t:\n    cases: cases.csv\n    policy: p\n"
COMPARISON = "task: t\ncandidate: {path: new.csv}\n"
FILES = {"s": "evalgate.yaml", "p": "policies/p.yaml", "c": "comparisons/c.yaml"}
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


def rule(text):
    return f"requirements:\n  {text}\n"


def validated(repo, severity="error", **texts):
    set_up(repo)
    for key, text in texts.items():
        repo.write(FILES[key], text)
    result = repo.run("validate", "--format", "json")
    found = [item for item in result.json["findings"] if item["severity"] == severity]
    assert result.status == (0 if result.json["valid"] else 2)
    assert severity != "error" or result.json["valid"] == (not found)
    return found


MISTAKES = [
    ("p", rule("recal: {floor: 0.9}"), "unknown-key", (2, 3), "Did you mean `recall`?"),
    ("p", rule("recall: {flor: 0.9}"), "unknown-key", (2, 12), "Did you mean `floor`?"),
    ("p", rule("recall: {floor: 0,9}"), "unknown-key", (2, 21), "decimals with a point"),
    ("p", rule("recall: {floor: 7,5%}"), "unknown-key", (2, 21), "with a point: `7.5%`"),
    ("p", rule("recall: {floor: 7,5 %}"), "unknown-key", (2, 21), "with a point: `7.5 %`"),
    ("p", rule("recall: {floor: 7, 5%}"), "unknown-key", (2, 22), "with a point: `7.5%`"),
    ("p", rule("latency: {ceiling: 1,500}"), "unknown-key", (2, 24), "`1.500`. Write thousands with no comma"),
    ("p", rule("latency: {ceiling: 1,500,000}"), "unknown-key", (2, 24), "no comma: `1500000`"),
    ("p", rule("recall:\n    floor: 7,5%"), "invalid-value", (3, 5), "with a point: `7.5%`"),
    ("p", rule("recall: {floor:75%}"), "unknown-key", (2, 12), "space after the colon: `floor: 75%`"),
    ("p", rule("recall: {floor:7,5%}"), "unknown-key", (2, 12), "space after the colon: `floor: 7.5%`"),
    ("p", rule("recall:\n    floor:75%"), "invalid-value", (2, 3), "space after the colon: `floor: 75%`"),
    ("p", rule("recall: {floor: 0.9}") + "confidence:0.9\n", "invalid-yaml", (4, 1), "space after the colon"),
    ("c", COMPARISON.replace("path: ", "path:"), "unknown-key", (2, 13), "space after the colon: `path: new.csv`"),
    ("s", SETTINGS + "    values: {fail: 1,2}\n", "unknown-key", (6, 22), "brackets around a list"),
    ("p", rule("latency: {ceiling: 1_0}"), "invalid-value", (2, 13), "a number"),
    ("p", rule("recall: {floor: 0.9}\n  recall: {floor: 0.1}"), "duplicate-key", (3, 3), "line 2"),
    ("p", rule("recall: {floor: .nan}"), "invalid-value", (2, 12), "a number"),
    ("p", rule("recall: {floor: .inf}"), "invalid-value", (2, 12), "a number"),
    ("p", rule("recall: {floor: 1e999}"), "invalid-value", (2, 12), "a number"),
    ("p", rule("recall: {floor: true}"), "invalid-value", (2, 12), "a number"),
    ("p", rule("recall: {floor: }"), "invalid-value", (2, 12), "has no value"),
    ("p", rule("recall: 0.9"), "invalid-value", (2, 3), "{floor: 0.9}"),
    ("p", rule("recall: {max_regression: -0.1}"), "invalid-value", (2, 12), "at least 0"),
    ("p", rule("recall: {floor: !!python/name:os.system 1x}"), "invalid-value", (2, 12), "a number"),
    ("p", rule("recall: {floor: !env 0.9}"), "invalid-value", (2, 19), "tag"),
    ("p", rule("recall: {floor: 1}"), "unfit-rule", (2, 12), "basis: estimate"),
    ("p", rule("recall: {floor: 90}"), "unfit-rule", (2, 12), "`90%`"),
    ("p", rule("recall: {floor: -0.1}"), "unfit-rule", (2, 12), "outside the range"),
    ("p", rule("recall: {max_regression: 5}"), "unfit-rule", (2, 12), "`5%`"),
    ("p", rule("recall: {ceiling: 0.9}"), "unfit-rule", (2, 12), "higher is better"),
    ("p", rule("false_block: {ceiling: 0}"), "unfit-rule", (2, 17), "never be met"),
    ("p", rule("false_block: {ceiling: 5}"), "unfit-rule", (2, 17), "`5%`"),
    ("p", rule("pass_rate: {max_shift: 0}"), "unfit-rule", (2, 15), "never be met"),
    ("p", rule("pass_rate: {floor: 0.5, ceiling: 0.5}"), "unfit-rule", (2, 27), "No value"),
    ("p", rule("agreement: {max_regression: 0.1}"), "unfit-rule", (2, 15), "Use `floor`"),
    ("p", rule("cost: {min_improvement: 30}"), "unfit-rule", (2, 10), "`30%`"),
    ("p", rule("recall: {floor: 0.9, cap: 1}"), "unfit-rule", (2, 24), "Only `cost`"),
    ("p", rule("absolute_error: {ceiling: 1}"), "unfit-rule", (2, 20), "kind `verdict`"),
    ("p", rule("mean_score: {floor: 1}"), "unfit-rule", (2, 16), "Add `scale"),
    ("p", rule("recall: {basis: estimate}"), "empty-policy", (2, 3), "no rule"),
    ("p", "", "empty-policy", (1, 1), "no requirement"),
    ("p", "confidence: 0.9\n", "empty-policy", (1, 1), "no requirement"),
    ("p", rule("recall: {floor: 0.9}") + "confidence: 95\n", "invalid-value", (3, 1), "at most 0.999999"),
    ("p", rule("recall: {floor: 0.9}") + "weight: units\n", "invalid-value", (3, 1), "Did you mean `unit`?"),
    ("p", rule("recall: {floor: 0.9}") + "required_approval_stage: x\n", "dangling-name", (3, 1), "approval_stages"),
    ("p", "slices:\n  - requirements: {recall: {floor: 0.9}}\n", "missing-key", (2, 5), "`where` or `each`"),
    ("p", "slices:\n  - {each: a, requirements: {}}\n", "empty-policy", (2, 15), "slice"),
    (
        "p",
        "slices:\n  - {where: {a: b}, skip_below: 3, requirements: {recall: {floor: 0.9}}}\n",
        "unfit-rule",
        (2, 21),
        "`each`",
    ),
    ("p", "requirements:\n\trecall: {floor: 0.9}\n", "invalid-yaml", (2, 1), "not tabs"),
    ("p", rule("recall: {floor: 0.9}") + "---\nweight: unit\n", "invalid-yaml", (4, 1), "second document"),
    ("p", "a: &a [*a]\n", "invalid-yaml", (1, 8), "no anchor"),
    ("p", "a: \x00\n", "invalid-yaml", (1, 1), "character"),
    ("p", "# é\n".encode("cp1252"), "invalid-yaml", (1, 1), "UTF-8"),
    ("p", "- a\n", "invalid-value", (1, 1), "mapping"),
    pytest.param("p", BOMB, "limit-exceeded", (6, 10), "100,000 nodes", id="alias bomb"),
    pytest.param("p", "[" * 33 + "]" * 33, "limit-exceeded", (1, 33), "32 deep", id="deep"),
    pytest.param("p", "#" * (1 << 20) + "\n", "limit-exceeded", (1, 1), "1 MiB", id="long"),
    ("s", SETTINGS.replace("version: 1", "version: 2"), "invalid-value", (1, 1), "`1`"),
    ("s", SETTINGS.replace("    policy: p\n", ""), "missing-key", (3, 3), "`policy`"),
    ("s", SETTINGS.replace("policy:", "polcy:"), "unknown-key", (5, 5), "`policy`"),
    ("s", SETTINGS.replace("policy: p", "policy: pp"), "dangling-name", (5, 5), "Did you mean `p`?"),
    ("s", SETTINGS.replace("cases.csv", "../cases.csv"), "invalid-value", (4, 5), "out of the repository"),
    ("s", SETTINGS.replace("cases.csv", "/etc/hostname"), "invalid-value", (4, 5), "out of the repository"),
    ("s", SETTINGS.replace("cases.csv", ".git/config"), "invalid-value", (4, 5), "out of the repository"),
    ("s", SETTINGS + "    scale: [5, 1]\n", "invalid-value", (6, 5), "lowest"),
    ("s", SETTINGS + "    values: {failed: [x]}\n", "unknown-key", (6, 14), "`fail`"),
    ("s", SETTINGS + "    values: {fail: [PASS]}\n", "invalid-value", (6, 14), "already means"),
    ("s", SETTINGS + "    judge: {files: [new.csv, nope/*]}\n", "missing-file", (6, 30), "matches nothing"),
    ("s", SETTINGS + "    judge: {files: 'evalgate.yaml#nope'}\n", "missing-file", (6, 13), "matches nothing"),
    ("s", SETTINGS + "    judge: {thresholds: {fail_below: 2}}\n", "invalid-value", (6, 13), "one pair"),
    (
        "s",
        SETTINGS + "    judge: {thresholds: {fail_below: 2, pass_from: 1}}\n",
        "invalid-value",
        (6, 13),
        "both pass and fail",
    ),
    ("s", SETTINGS + "override_approval_stage: x\n", "dangling-name", (6, 1), "approval stage"),
    ("s", SETTINGS + "approval_stages: {x: {approvers: [a, A], required: 2}}\n", "invalid-value", (6, 42), "only 1"),
    ("c", COMPARISON.replace("task: t", "task: tt"), "dangling-name", (1, 1), "Did you mean `t`?"),
    ("c", COMPARISON + "policy: other\n", "unknown-key", (3, 1), "`policy`"),
    ("c", COMPARISON.replace("csv}", "csv, columns: {reference: x}}"), "unknown-key", (2, 38), "`reference`"),
    ("c", COMPARISON + "cases: {rev: --output=x}\n", "invalid-value", (3, 9), "dash"),
    ("c", COMPARISON + "cases: {blob: abc123}\n", "invalid-value", (3, 9), "whole Git object id"),
    ("c", COMPARISON + f"cases: {{rev: a, blob: {'1' * 40}}}\n", "invalid-value", (3, 17), "not both"),
    ("c", COMPARISON + "baseline: {fingerprint: x}\n", "missing-key", (3, 1), "`path`"),
    ("c", COMPARISON + "waiver: {reason: x, expires: 01/02/2027}\n", "invalid-value", (3, 21), "year-month-day"),
    ("c", COMPARISON + "exclusions: [{id: c1}]\n", "missing-key", (3, 14), "`reason`"),
    (
        "c",
        COMPARISON + "purpose: system_comparison\nrequirements: {recall: {floor: 0.5}}\n",
        "unfit-rule",
        (4, 25),
        "two systems",
    ),
]
_MISTAKES = [getattr(mistake, "values", mistake) for mistake in MISTAKES]  # some are wrapped, to give them an id
ONE_OF_EACH_CODE = {code: (file, text) for file, text, code, *_ in _MISTAKES}


@pytest.mark.parametrize(("file", "text", "code", "place", "words"), MISTAKES)
def test_each_mistake_gets_its_place_and_its_fix(memory, file, text, code, place, words):
    set_up(memory).write(FILES[file], text)
    item = only(item for item in memory.validate() if item["severity"] == "error")
    assert (item["code"], item["file"], (item["line"], item["column"])) == (code, FILES[file], place)
    assert words in f"{item['message']} {item['fix']}"
    assert memory.check()["decision"] == "invalid_input"


@pytest.mark.parametrize("code", ONE_OF_EACH_CODE)
def test_both_commands_refuse_each_kind_of_mistake(repo, code):
    file, text = ONE_OF_EACH_CODE[code]
    assert only(validated(repo, **{file: text}))["code"] == code
    assert repo.check()["decision"] == "invalid_input"


def test_a_score_task_needs_a_scale(repo):
    item = only(validated(repo, s=SETTINGS + "    kind: score\n", p=rule("absolute_error: {ceiling: 1}")))
    assert (item["code"], item["line"], "scale: [1, 5]" in item["fix"]) == ("missing-key", 6, True)
    item = only(validated(repo, s=SETTINGS + "    kind: score\n    scale: [1, 5]\n", p=rule("mean_score: {floor: 6}")))
    assert item["code"] == "unfit-rule"


def test_a_sealed_holdout_needs_trustworthy_labels(repo):
    policy = rule("recall: {floor: 0.9}") + "holdout: {max_looks: 1}\n"
    assert only(validated(repo, s=SETTINGS + "    labelled_by: model\n", p=policy))["line"] == 6
    assert not validated(repo, s=SETTINGS + "    labelled_by: Human\n", p=policy)


def test_all_errors_come_at_once_as_a_compiler_prints_them(repo):
    validated(
        repo,
        s=SETTINGS + "    knd: label\n",
        p=rule("recal: {floor: 0.9}\n  accuracy: {floor: 1}\n  cost: {ceiling: cheap}") + "confidence: 2\n",
        c="task: nope\ncandidate: {path: new.csv}\nphase: final\n",
    )
    lines = [line for line in repo.run("validate").out.splitlines() if "error[" in line]
    assert [line.partition(" ")[0] for line in lines] == [
        "evalgate.yaml:6:5:",
        "comparisons/c.yaml:1:1:",
        "comparisons/c.yaml:3:1:",
        "policies/p.yaml:2:3:",
        "policies/p.yaml:3:14:",
        "policies/p.yaml:4:10:",
        "policies/p.yaml:5:1:",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff---\r\nrequirements:\r\n  recall: {floor: 90%}\r\n",
        rule("recall: {floor: 9e-1}"),
        rule("recall: {floor: '0.9', basis: Bound}"),
        "requirements:\n  accuracy: &high {floor: .9}\n  recall: {<<: *high}\n",
    ],
)
def test_yaml_as_people_type_it(repo, text):
    assert not validated(repo, p=text)
    assert {item["limit"] for item in only(repo.check()["comparisons"])["requirements"]} == {0.9}


def test_an_all_digit_commit_id_stays_text(repo):
    repo.commit()
    validated(repo, c=COMPARISON + f"cases: {{rev: 0{'1' * 39}}}\n")
    assert only(repo.check()["comparisons"])["cases"]["rev"] == "0" + "1" * 39


@pytest.mark.parametrize(
    ("task", "requirements", "behaviours"),
    [
        ("", "recall: {floor: 0.9}", ["fails every case", "refers all"]),
        ("", "false_block: {ceiling: 0.1}", ["passes every case", "refers all"]),
        ("", "recall: {floor: 0.9}\n  false_block: {max_regression: 0.1}", ["refers all"]),
        ("", "accuracy: {floor: 0.9}", []),
        ("    kind: label\n", "order_consistency: {floor: 0.9}", ["one label"]),
        ("    kind: score\n    scale: [1, 5]\n", "mean_score: {max_shift: 0.2}", ["constant score"]),
        ("    kind: score\n    scale: [1, 5]\n", "absolute_error: {ceiling: 0.7}", []),
    ],
)
def test_a_policy_that_a_useless_judge_would_meet(repo, task, requirements, behaviours):
    found = validated(repo, "warning", s=SETTINGS + task, p=rule(requirements))
    message = " ".join(item["message"] for item in found if item["code"] == "weak-policy")
    every = ["fails every case", "passes every case", "refers all", "one label", "constant score"]
    assert [words for words in every if words in message] == behaviours


def test_warnings_do_not_fail(repo):
    found = validated(repo, "warning", s=SETTINGS + "approval_stages: {x: {approvers: [a]}}\n")
    assert {item["code"] for item in found} == {"unprotected-judge", "single-approver"}
    assert repo.run("validate").status == 0


def test_two_files_cannot_share_a_name(repo):
    repo.write("policies/p.yml", rule("recall: {floor: 0.1}"))
    assert only(validated(repo))["code"] == "duplicate-key"


def test_nothing_to_check_is_not_a_pass(repo):
    assert (repo.run("validate").status, only(repo.check()["findings"])["code"]) == (2, "missing-file")
    (set_up(repo).path / "comparisons/c.yaml").unlink()
    assert (repo.check()["exit_code"], only(repo.check()["findings"])["code"]) == (2, "no-comparison")


def test_validate_reads_no_evidence_and_loads_no_numpy(repo):
    (set_up(repo).path / "cases.csv").unlink()
    script = (
        "import sys; from evalgate import cli; assert not cli.run(['validate']) and "
        "not cli.run(['--help']); assert 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=repo.path, check=True, capture_output=True)


@pytest.mark.parametrize("path", sorted((PROJECT / "schemas").iterdir()), ids=lambda path: path.name)
def test_the_published_schemas_are_current(path):
    assert evalgate("validate", "--schema", path.name.partition(".")[0]).out == path.read_text("utf-8"), (
        "run `make reference`"
    )
    jsonschema.Draft202012Validator.check_schema(json.loads(path.read_text("utf-8")))


@pytest.mark.parametrize(
    ("kind", "file"),
    [
        ("evalgate", "evalgate.yaml"),
        ("policy", "policies/refusal.yaml"),
        ("comparison", "comparisons/smaller-model.yaml"),
    ],
)
def test_an_editor_can_use_the_schemas(kind, file):
    schema, document = (evalgate("validate", "--schema", kind).json, yaml.safe_load((PROJECT / file).read_text()))
    jsonschema.validate(document, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document | {"surprise": 1}, schema)

    def undescribed(part):
        if isinstance(part, dict):
            yield from (name for name, inner in part.get("properties", {}).items() if not inner.get("description"))
            yield from (name for inner in part.values() for name in undescribed(inner))

    assert list(undescribed(schema)) == []


def test_endless_nesting_is_refused(repo):
    assert only(validated(repo, p="[" * 500_000))["code"] == "limit-exceeded"


def test_a_task_that_only_compares_systems_has_no_judge_to_be_useless(repo):
    found = validated(repo, "warning", p=rule("pass_rate: {floor: 0.5}"), c=COMPARISON + "purpose: system_comparison\n")
    assert "weak-policy" not in {item["code"] for item in found}
