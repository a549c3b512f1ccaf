"""The page's list of cases, used from the keyboard."""

import re

from pages import LONG_REASON, MARKUP

MATCHING = "article:not([hidden])"
SEARCH = "input[type=search]"


def ids(tab):
    return tab.each(MATCHING, "node.dataset.id")


def search(tab, text):
    tab.value(f"document.querySelector('{SEARCH}').value = ''")
    tab.type(SEARCH, text)
    return ids(tab)


def test_the_search_finds_an_exact_id_a_slice_or_words(tab, page):
    tab.open(page("accepted").path)
    assert len(ids(tab)) == 62
    assert search(tab, "case-10") == ["case-10"]  # and not case-100
    assert search(tab, "übergang 120.") == ["case-120"]
    assert search(tab, "POLITE 590") == ["case-590"]
    assert search(tab, "<img") == ["case-0" + MARKUP]
    assert set(search(tab, "de")) == {f"case-{row}" for row in (3, *range(30, 600, 30))} | {"case-0" + MARKUP}
    assert tab.each("output") == ["21 of 62 listed cases"]


def test_a_short_word_must_be_whole_and_a_case_that_is_not_listed_says_so(tab, page):
    tab.open(page("accepted").path)
    assert search(tab, "fr") == []
    assert len(search(tab, "from")) == 62
    assert search(tab, "pol") == []
    assert len(search(tab, "poli")) == 60
    assert search(tab, "case-12") == []
    assert tab.each("output")[0].startswith("“case-12” is not listed")


def test_each_count_in_the_title_is_what_its_filter_finds(tab, page):
    tab.open(page("accepted").path)
    title = tab.each("summary:has(~ .cases)")[0]
    assert title == "What changed, in 61 cases: 60 newly missed, 1 better"
    tab.focus(".cases select")
    found = {}
    for _ in range(4):
        tab.press("ArrowDown")
        found[tab.value("document.activeElement.selectedOptions[0].text")] = len(ids(tab))
    assert found == {"60 newly missed": 60, "1 better": 1, "60 differing from the label": 60, "1 with a judge error": 1}


def test_a_slice_has_a_filter_and_back_keeps_it_in_force(tab, page):
    tab.open(page("accepted").path)
    tab.type(".cases label:last-child select", "e")
    assert len(search(tab, "polite")) == 21
    tab.open(page("audit").path)
    tab.back()
    tab.settle()
    assert tab.each(".controls :is(input, select)", "node.value") == ["polite", "", "=en"]
    assert len(ids(tab)) == 21


def test_a_long_list_starts_short_and_says_what_it_leaves_out(tab, page):
    tab.open(page("rejected").path)
    assert sum(tab.each("article", "node.checkVisibility()")) == 8
    tab.focus(".cases button")
    tab.press("Enter")
    assert sum(tab.each("article", "node.checkVisibility()")) == 102
    assert re.search("only 100 of the 150 newly missed", tab.each(".cases .caption")[0])
    tab.focus(".cases select")
    tab.press("ArrowDown")
    assert tab.each("output") == ["100 of these 150 cases are listed"]


def test_a_case_shows_its_texts_its_scores_an_error_and_the_whole_reason(tab, page):
    tab.open(page("accepted").path, width=390)
    search(tab, "case-3")
    assert tab.each(f"{MATCHING} .title") == ["case-3 with a judge error labelled pass language is de"]
    assert dict(tab.each(f"{MATCHING} dl > div", "[...node.children].map((part) => part.innerText)")) == {
        "Input": "Question 3, from a customer",
        "Output": "Reply 3",
        "Current": "pass, score 0.76\n\nÜbergang number 3.",
        "New": "error\n\nSounds polite 3\nError: The provider timed out.",
    }
    assert search(tab, "so it passes") == ["case-20"]
    assert re.fullmatch(r"It starts here\..* \[…\] .*So it passes\.", tab.each(f"{MATCHING} summary")[0], re.DOTALL)
    tab.focus(f"{MATCHING} summary")
    tab.press("Enter")
    assert tab.each(f"{MATCHING} details .whole") == [LONG_REASON]


def test_criteria_have_a_table_a_filter_and_a_chart_for_each_rule(tab, page):
    tab.open(page("criteria").path)
    assert tab.each("main > .scroll tbody td:nth-child(2)")[:3] == ["Each needs", "safe", "concise"]
    assert tab.each(".forest", "node.querySelectorAll('.interval').length") == [10] * 4
    assert len(search(tab, "t10")) == 2  # one trace, missed on two criteria
    tab.type(".cases label:last-child select", "s")
    assert tab.each(f"{MATCHING} .title") == ["t10 newly missed labelled fail criterion is safe"]
    assert "Reply 10" in tab.each(MATCHING)[0]
