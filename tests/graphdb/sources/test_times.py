from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphdb.errors import GraphError
from graphdb.sources import Records


@pytest.fixture
def times(read, file):
    """The time that each text is read as, or None where its row is rejected."""

    def times(*texts, date_format=None):
        rows = "".join(f"p;{at};{text};atc;N02B\n" for at, text in enumerate(texts))
        visits = read(Records(file("f.csv", "patient;visit;time;system;code\n" + rows), date_format)).visits
        found = {int(visit): time for visit, _, _, time, _ in visits}
        return [found.get(at) for at in range(len(texts))]

    return times


@given(st.lists(st.dates(date(1950, 1, 1), date(2210, 1, 1))), st.sampled_from(["%Y%m%d", "%d%m%Y", "%m%d%Y"]))
@settings(max_examples=15)
def test_dates_without_separators_are_dates_even_as_numbers(times, days, spelling):
    days = [datetime(2020, 3, 25), *(datetime(day.year, day.month, day.day) for day in days)]
    texts = [int(day.strftime(spelling)) for day in days]
    assert times(*texts) == times(*texts, date_format=spelling) == days


def test_dates_without_separators_that_could_be_read_two_ways_are_refused(times):
    with pytest.raises(GraphError, match="01022020 on line 2 could be day-first or month-first"):
        times("01022020", "02012020")


@pytest.mark.parametrize("texts", [("11.2019", "3.2020"), ("11/2019", "03/2020"), ("Nov 2019", "March 2020")])
def test_months(times, texts):
    assert times(*texts) == [datetime(2019, 11, 1), datetime(2020, 3, 1)]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (("43915", "43915,4375", "43916.25"), [43915, 43915.4375, 43916.25]),
        (("1.0", "2.0"), [1, 2]),
        (("1", "1.125", "1.5"), [1, 1.125, 1.5]),
        (("5", "999", "1.234"), [5, 999, None]),
        (("5", "999", "1,234"), [5, 999, None]),
        (("43915", "43916", "7", "2020-03-27"), [43915, 43916, 7, None]),
        (("20200325", "7", "8"), [20200325, 7, 8]),
    ],
)
def test_numbers_are_taken_only_where_their_order_is_sure(times, texts, expected):
    assert times(*texts) == expected


def test_a_date_format_allows_for_clocks_and_for_dates_that_a_spreadsheet_left_alone(times):
    assert times("01/02/2020", "01/02/2020 10:30", "1849-01-05", "01/02/20", date_format="%d/%m/%Y") == [
        datetime(2020, 2, 1), datetime(2020, 2, 1, 10, 30), datetime(1849, 1, 5), None,
    ]  # fmt: skip


def test_a_date_format_that_is_none(times):
    with pytest.raises(GraphError, match="is not a date format"):
        times("01/02/2020", date_format="%Q")


def test_a_spreadsheets_serials_are_dates_among_dates_or_when_the_user_says(times, read, file):
    days = [datetime(2020, 3, 25), datetime(2020, 3, 26, 10, 30), datetime(2020, 3, 27)]
    assert times("43915", "43916,4375", "27/03/2020") == days
    assert times("43915", "43916.4375", "43917", "7", date_format="spreadsheet") == [*days, None]
    [note] = read(Records(file("g.csv", "patient,visit,time,system,code\np,1,43915,atc,N02B\n"))).notes
    assert "--date-format spreadsheet" in note
