import runpy
import shutil

from markdown_it import MarkdownIt
from support import PROJECT

from evalgate.audit.checks import CHECKS
from evalgate.model.audit_settings import AuditSettings

HOSTILE = "<img src=x> @octocat | `` ##[error] [a](b)"


def test_the_example_is_healthy_then_ages_and_is_what_its_script_writes(repo, tmp_path):
    for folder in ("comparisons", "evidence", "judges", "policies"):
        shutil.copytree(PROJECT / folder, repo.path / folder)
    shutil.copy(PROJECT / "evalgate.yaml", repo.path)
    fresh, aged = (repo.run("audit", "--as-of", day, "--format", "json").json for day in ("2027-01-01", "2027-04-01"))
    assert {check["status"] for check in fresh["checks"]} == {"ok"}
    assert {c["code"] for c in aged["checks"] if c["status"] != "ok"} == {"stale-labels", "metric-inflation"}
    runpy.run_path(str(PROJECT / "scripts/make_example.py"))["main"](tmp_path)
    assert (tmp_path / "history.csv").read_text() == (PROJECT / "evidence/refusal/history.csv").read_text()


def shown(judged, form):
    return judged.run("audit", "--as-of", "2027-01-01", "--format", form).out


def test_each_format_draws_the_trends_and_the_distribution(judged):
    judged.history = [
        row | {"eval_score": 4, "human_score": 3 + week / 7, "fingerprint": "new" if week < 3 else "old"}
        for week, row in enumerate(judged.history[:8])
    ]
    for form in ("text", "markdown"):
        text = shown(judged, form)
        assert all(part in text.replace("`", "") for part in (" ████████ ", " █▇▆▅▄▃▂▁ ", " ████················ 20%"))
        assert "On 2026-12-18 the judge changed from `old` to `new`." in text
    page = shown(judged, "html")
    assert (page.count("<polyline"), page.count('class="bar"'), page.count("A new judge on")) == (2, 10, 1)


def test_text_from_files_stays_text(judged):
    judged.settings["features"].append(HOSTILE)
    judged.settings["guideline_version"] = judged.task["judge"]["model"] = HOSTILE
    judged.cases[79]["id"] = judged.results[79]["id"] = judged.history[0]["fingerprint"] = HOSTILE
    judged.history[1]["fingerprint"] = "old"
    rendered = MarkdownIt().enable("table").render(shown(judged, "markdown"))
    for page in (rendered, shown(judged, "html")):
        assert page.count("<code>&lt;img src=x&gt; @octocat |") == page.count("@octocat") > 4
    assert "##[" not in shown(judged, "text") + shown(judged, "json")


def test_the_order_of_rows_changes_no_byte(judged):
    judged.settings["guideline_version"] = 4
    before = shown(judged, "json")
    for rows in (judged.cases, judged.results, judged.history):
        rows.reverse()
    assert shown(judged.save(), "json") == before


def test_markdown_fits_an_issue_and_keeps_the_worst_task(judged):
    tasks = {f"task-{number}": judged.task for number in range(30)}
    tasks["worst"] = judged.task | {"judge": {"model": "gpt-4o"}}
    judged.comparison = None
    judged.save().repo.write("evalgate.yaml", {"version": 1, "tasks": tasks})
    text = shown(judged, "markdown")
    assert len(text.encode()) <= 60_000
    assert "### Task `worst`" in text
    assert "left out" in text


def test_the_manual_names_every_check_and_key():
    manual = (PROJECT / "docs/audit.md").read_text("utf-8")
    assert [name for name in (*CHECKS, *AuditSettings.__struct_fields__) if name not in manual] == []
