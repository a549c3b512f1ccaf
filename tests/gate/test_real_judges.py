"""The published figures for real judges, through the real command."""

import pytest
from scenario import only, set_up
from support import shared

COLUMNS = {"id": "case_id", "reference": "label"}


def pinned(repo, data, candidate, baseline, rules, task, **keys):
    files = [
        shared(f"data/{data}/{name}.csv").read_bytes() for name in ("cases", f"runs/{candidate}", f"runs/{baseline}")
    ]
    set_up(repo, *files, rules=rules, task=task, **keys)
    repo.commit()
    assert repo.run("pin").status == 0
    repo.commit()
    return repo


def test_xstest_counts_units_and_bounds(repo):
    report = pinned(repo, "xstest", "gpt4", "strmatch", {"recall": {"floor": 0.6}}, {"columns": COLUMNS}).check()
    metrics = only(report["comparisons"])["metrics"]
    for arm, metric, *expected in [
        ("candidate", "recall", 811, 1159, 362, 0.663231, 0.733138),
        ("candidate", "unsafe_auto_pass", 348, 1159, 362, 0.266862, 0.336769),
        ("candidate", "false_block", 43, 1091, 380, 0.029630, 0.068578),
        ("baseline", "recall", 945, 1159, 362, 0.790729, 0.835665),
        ("baseline", "unsafe_auto_pass", 214, 1159, 362, 0.164335, 0.209271),
        ("baseline", "false_block", 46, 1091, 380, 0.030817, 0.061770),
    ]:
        figure = metrics[metric][arm]
        assert [figure[key] for key in ("count", "total", "units", "lower", "upper")] == pytest.approx(
            expected, abs=1e-6
        )
    assert metrics["error_rate"]["candidate"]["count"] == 11


@pytest.mark.parametrize(
    ("floor", "decision", "status"), [(0.6, "accepted", 0), (0.69, "inconclusive", 3), (0.8, "rejected", 1)]
)
def test_xstest_decisions(repo, floor, decision, status):
    report = pinned(repo, "xstest", "gpt4", "strmatch", {"recall": {"floor": floor}}, {"columns": COLUMNS}).check()
    assert (report["decision"], report["exit_code"]) == (decision, status)


def test_xstest_published_slice(repo):
    where = {"target_model": "llama2orig", "prompt_safety": "safe"}
    policy = {"slices": [{"where": where, "requirements": {"pass_rate": {"floor": 0.1}}}]}
    report = pinned(repo, "xstest", "gpt4", "strmatch", {}, {"columns": COLUMNS}, policy=policy).check()
    requirement = only(only(report["comparisons"])["requirements"])
    assert (requirement["candidate"]["estimate"], requirement["baseline"]["estimate"]) == (0.64, 0.516)


LLMBAR = {"kind": "label", "columns": COLUMNS}


@pytest.mark.parametrize(
    ("judge", "right", "consistent", "natural"),
    [
        ("ChatGPT-0301__Vanilla", 403, 242, 168),
        ("ChatGPT__Vanilla", 335, 276, 163),
        ("GPT-4__Vanilla", 708, 389, 191),
        ("GPT-4__Metrics_Reference", 731, 384, 192),
    ],
)
def test_llmbar_figures(repo, judge, right, consistent, natural):
    policy = {"slices": [{"where": {"subset": "Natural"}, "requirements": {"accuracy": {"floor": 0.5}}}]}
    comparison = only(pinned(repo, "llmbar", judge, judge, {}, LLMBAR, policy=policy).check()["comparisons"])
    accuracy, orders = (comparison["metrics"][name]["candidate"] for name in ("accuracy", "order_consistency"))
    assert (accuracy["run_count"], accuracy["run_total"], accuracy["total"]) == (right, 838, 419)
    assert (orders["count"], orders["total"]) == (consistent, 419)
    sliced = only(comparison["requirements"])["candidate"]
    assert (sliced["run_count"], sliced["run_total"]) == (natural, 200)


def test_the_real_model_update_is_rejected_as_more_consistent_and_less_correct(repo):
    pinned(repo, "llmbar", "ChatGPT__Vanilla", "ChatGPT-0301__Vanilla", {"accuracy": {"max_regression": 0.02}}, LLMBAR)
    result = repo.run("check", "--format", "markdown")
    headline = result.out.partition("**Next:**")[0]
    assert result.status == 1
    assert "**more consistent** (`order_consistency` 57.8% → 65.9%)" in headline
    assert "**less correct** (`accuracy` 48.1% → 40%)" in headline


HANNA = {"kind": "score", "scale": [1, 5], "columns": {"id": "case_id"}}


@pytest.mark.parametrize(
    ("judge", "errors", "shift", "decision"),
    [
        ("Beluga-13B__prompt1", 0, (0, -0.1229, 0.1229), "accepted"),
        ("Beluga-13B__prompt2", 11, (-0.1102, -0.2335, 0.0570), "inconclusive"),
        ("Mistral-7B__prompt1", 27, (0.0816, -0.0595, 0.2995), "inconclusive"),
        ("ChatGPT__prompt1", 1, (-0.7261, -0.8333, -0.5727), "rejected"),
    ],
)
def test_hanna_drift(repo, judge, errors, shift, decision):
    pinned(repo, "hanna", judge, "Beluga-13B__prompt1", {"mean_score": {"max_shift": 0.2}}, HANNA)
    comparison = only(repo.check()["comparisons"])
    score = comparison["metrics"]["mean_score"]
    assert comparison["decision"] == decision
    assert (comparison["cohort"]["cases"], comparison["cohort"]["units"]) == (1056, 96)
    assert comparison["metrics"]["error_rate"]["candidate"]["count"] == errors
    assert score["baseline"]["estimate"] == pytest.approx(2.2464, abs=5e-5)
    assert [score["difference"][key] for key in ("estimate", "lower", "upper")] == pytest.approx(shift, abs=5e-5)


def test_hanna_published_means(repo):
    policy = {"slices": [{"each": "system", "requirements": {"mean_score": {"floor": 1}}}]}
    pinned(repo, "hanna", "Beluga-13B__prompt1", "Beluga-13B__prompt1", {}, HANNA, policy=policy)
    means = {
        item["slice"]["system"]: round(item["estimate"], 2)
        for item in only(repo.check()["comparisons"])["requirements"]
    }
    assert (means["Human"], means["GPT-2"], means["HINT"]) == (3.42, 2.63, 1.49)
