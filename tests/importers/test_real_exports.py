"""Files that other people's runs wrote give their known totals, or a refusal that names the cause."""

from collections import Counter

import pytest
from support import shared

TOTALS = [
    ("promptfoo/jsonl-row-0.119-failure.json", [], {"fail": 1}),
    ("inspect/popularity-match.eval", [], {"pass": 8, "fail": 2}),
    ("inspect/arithmetic-model-graded.json", [], {"pass": 2}),
    ("deepeval/essay-feedback-latest-test-run.json", ["--metric", "Clarity"], {"pass": 1}),
    ("deepeval/upstream-sample-with-trace.json", ["--metric", "Faithfulness"], {"fail": 1}),
    ("deepeval/upstream-sample-with-trace.json", ["--metric", "Answer Relevancy"], {"pass": 1}),
    ("openai-evals/crossword-turbo.jsonl", [], {"pass": 37, "fail": 63}),
    ("openai-evals/crossword-turbo-0301.jsonl", [], {"pass": 37, "fail": 63}),
]
REFUSALS = [
    ("promptfoo/v3-simple-cli.json", "unreadable-export", "8 rows and no assertions"),
    ("promptfoo/v2-node-package.json", "usage", "8 arms"),
    ("promptfoo/cookbook-text-to-sql.csv", "unreadable-export", "CSV shows a judge that broke as a failing"),
    ("inspect/simpleqa-header-only.json", "unreadable-export", "counts 1,000 samples and holds none"),
    ("deepeval/essay-feedback-latest-test-run.json", "usage", "4 metrics"),
    ("label-studio/polygon-no-verdict.json", "unreadable-export", "only `polygonlabels`"),
    ("ragas/one-row.csv", "usage", "needs no import"),
]


def real(name):
    return name.partition("/")[0], shared(f"exports/{name}")


@pytest.mark.parametrize(("name", "options", "totals"), TOTALS)
def test_totals(exports, name, options, totals):
    table = exports.imported(*real(name), *options)
    assert table.totals == totals
    assert "/Users/" not in table.text


@pytest.mark.parametrize(("name", "code", "cause"), REFUSALS)
def test_refusals(exports, name, code, cause):
    assert cause in exports.refused(*real(name), code=code)


def test_a_pass_with_no_assertions_is_no_verdict(exports):
    export = real("promptfoo/v2-node-package.json")
    tables = [exports.imported(*export, "--arm", arm, "--allow-incomplete") for arm in range(1, 9)]
    assert sum((table.totals for table in tables), Counter()) == {"fail": 8}
    assert "8 results passed with no assertions" in tables[0].said


def test_an_annotation_counts_once_and_its_author_stays_out(exports):
    table = exports.imported(*real("label-studio/choices-with-history.json"))
    assert table.column("reference") == ["Positive"]
    assert "@" not in table.text
