from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalgate.model.findings import InvalidInputError
from evalgate.tables.dates import option_date, read_dates
from evalgate.tables.words import WordsBuilder


def column(*texts):
    builder = WordsBuilder()
    builder.add(texts, None)
    dates = read_dates(builder.finish())
    return [
        "unreadable"
        if unreadable
        else "ambiguous"
        if ambiguous
        else str(date.fromordinal(int(day)))
        if day > 0
        else None
        for day, unreadable, ambiguous in zip(dates.days, dates.unreadable, dates.ambiguous, strict=True)
    ]


@pytest.mark.parametrize(
    "text",
    [
        *("2026-03-04", "2026-3-4", "2026/03/04", "2026.03.04", "20260304", "2026-Mar-04"),
        *("2026-03-04T23:30:00.123-08:00", "2026-03-04 09:15:00 UTC", "2026-03-04T09:15Z"),
        *("4 March 2026", "4th of March, 2026", "March 4, 2026", "Mar. 4th 2026", "04-Mar-26", "4. MAR 2026"),
        *("Wednesday, March 4, 2026 at 9:15 PM", "Wed, 04 Mar 2026 09:15:00 +0000"),
    ],
)
def test_dates_as_people_write_them(text):
    assert column(text) == ["2026-03-04"]


@pytest.mark.parametrize("text", ["46085", "2026", "2026-03", "March 2026", "2026-13-01", "31/31/2026", "last week"])
def test_what_is_no_date(text):
    assert column(text, "") == ["unreadable", None]


def test_a_column_settles_its_order_unless_it_contradicts_itself():
    assert column("03/04/2026", "13/04/2026") == ["2026-04-03", "2026-04-13"]
    assert column("3/4/26 9:15", "4/13/26") == ["2026-03-04", "2026-04-13"]
    assert column("03/04/2026", "13/04/2026", "04/13/2026") == ["ambiguous", "2026-04-13", "2026-04-13"]
    assert column("03/04/2026", "04/04/2026", "13.04.2026") == ["ambiguous", "2026-04-04", "2026-04-13"]
    assert column("26/12/18") == ["ambiguous"]


@given(
    st.dates(date(2000, 1, 1), date(2099, 1, 1)),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%y-%m-%d", "%m/%d/%y"]),
)
def test_a_date_is_never_read_as_another(day, form):
    assert column(f"{day:{form}}")[0] in (str(day), "ambiguous")


def test_an_ambiguous_option_names_both_readings():
    with pytest.raises(InvalidInputError, match="4 March 2026 or 3 April 2026"):
        option_date("03/04/2026", "--as-of")


def test_an_ambiguous_review_date_is_refused_with_its_line(judged):
    judged.cases[2]["labelled_at"] = "03/04/2026"
    assert judged.refusal()["examples"] == [{"file": "cases.csv", "line": 4, "id": "case-002", "value": "03/04/2026"}]
