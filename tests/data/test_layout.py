"""The head and the foot of a table, which are found alike in a text file, whole or in parts, and in a sheet."""

import csv
import io
import re
from ast import literal_eval

import openpyxl
import polars as pl
import pytest

from ogive.data import open_data, read
from ogive.errors import DataError, OgiveError

NAMES = ["batch", "dose", "n", "dead"]
DOSES = [[f"B{i}", i + 1, 20, dead] for i, dead in enumerate([1, 4, 9, 13, 18, 20])]
FIRMS = [[f"Firm {i}", 20 + i * 7 % 31, 100 + i * 37 % 90, i * i % 3 % 2] for i in range(150)]


def total(rows, label="Total"):
    return [label, *(sum(row[j] for row in rows) for j in (1, 2, 3))]


def mean(rows, label="Mean"):
    return [label, *(round(number / len(rows), 2) for number in total(rows)[1:])]


def extreme(rows, end, label):
    return [label, *(end(row[j] for row in rows) for j in (1, 2, 3))]


@pytest.fixture(params=["text", "parts", "sheet"])
def table(request, tmp_path, write):
    """Save rows, and read them back."""

    def table(rows, **options):
        if request.param == "sheet":
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append(row)
            book.save(tmp_path / "data.xlsx")
            return read(tmp_path / "data.xlsx", **options)
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        if request.param == "text":
            return read(write(text.getvalue()), **options)
        request.getfixturevalue("small_blocks")
        origin = open_data(write(text.getvalue()), **options)
        split, whole = origin.split(None, 2000), origin.load()
        assert pl.concat(part.load() for part in split.parts).equals(whole.frame)
        assert split.metadata == whole.metadata
        assert len(origin.load(origin.columns[-1:], verbatim=True)) == len(whole)
        return whole

    return table


def rows_of(data):
    return [list(row) for row in data.frame.rows()]


def remedies(error):
    return [{name: literal_eval(value)} for name, value in re.findall(r"(skip|keep)=(\[.*?\])", str(error.value))]


FEET = {
    "total": lambda rows: [total(rows)],
    "mean": lambda rows: [mean(rows, "Average")],
    "partial total": lambda rows: [["TOTAL:", None, *total(rows)[2:]]],
    "label among numbers": lambda rows: [[None, "Gesamt", *total(rows)[2:]]],
    "sums and a mean": lambda rows: [["All batches", mean(rows)[1], *total(rows)[2:]]],
    "no label": lambda rows: [total(rows, None)],
    "mean without a label": lambda rows: [[], mean(rows, None)],
    "another label": lambda rows: [total(rows, "United States")],
    "one sum": lambda rows: [[None, None, None, total(rows)[3]]],
    "several": lambda rows: [["N", *[len(rows)] * 3], mean(rows), ["SD", 1.9, 0, 7.5], total(rows), ["Max", 6, 20, 20]],
    "extremes": lambda rows: [extreme(rows, min, "Min"), extreme(rows, max, "Max")],
    "a maximum": lambda rows: [extreme(rows, max, "Maximum")],
    "extremes without labels": lambda rows: [extreme(rows, min, None), extreme(rows, max, None), mean(rows, None)],
    "sums and a rate": lambda rows: [[None, 3.7, *total(rows)[2:]]],
    "by group": lambda rows: [total(rows[::2], "Total men"), total(rows[1::2], "Total women"), total(rows)],
    "among notes": lambda rows: [[], ["* = estimated"], total(rows), [], ["Source: lab book", " 2020"], ["Checked"]],
    "notes": lambda rows: [["Notes"], ["Doses are given in milligrams,\nby mouth"], [None, "see the protocol"]],
    "a sentence": lambda rows: [["These were counted by hand", " twice", " in May"]],
    "before empty rows": lambda rows: [total(rows), *[[""] * 4] * 100],
}


@pytest.mark.parametrize("foot", FEET)
@pytest.mark.parametrize("cases", [DOSES, FIRMS], ids=["short", "long"])
def test_the_foot_holds_no_cases(table, cases, foot):
    data = table([NAMES, *cases, *FEET[foot](cases)])
    assert rows_of(data) == cases
    assert any("at the foot" in note for note in data.notes)


@pytest.mark.parametrize(
    "last",
    [
        ["Total", 44, 170, 1],
        ["Total", 35, 9000, 0],
        ["Average", 35, 120, 1],
        ["Max", 50, 189, 1],
        ["Firm 150", None, None, None],
        [None, 22, 150, 0],
    ],
)
def test_a_firm_called_total_is_a_case(table, last):
    cases = [*FIRMS, last]
    assert rows_of(table([NAMES, *cases])) == cases
    if all(last[:2]):
        assert rows_of(table([NAMES, *cases, total(cases)])) == cases


def test_two_groups_may_have_a_total(table):
    assert len(table([NAMES, ["a", 0.05, 20, 1], ["b", 0.2, 30, 6], ["Total", 0.14, 50, 7]])) == 2


def test_a_total_that_does_not_add_up_is_refused_with_both_remedies(table):
    rows = [["Title"], NAMES, *FIRMS, [], total([*FIRMS, FIRMS[1]])]
    with pytest.raises(DataError, match=r"Row 154 .* may be a total") as error:
        table(rows)
    assert [len(table(rows, **remedy)) for remedy in remedies(error)] == [150, 151]


@pytest.mark.parametrize("cases", [DOSES, FIRMS], ids=["short", "long"])
@pytest.mark.parametrize("where", ["subtotals", "both levels", "top"])
def test_totals_among_the_cases_are_refused_with_their_rows(table, cases, where):
    first, second = cases[: len(cases) // 2], cases[len(cases) // 2 :]
    groups = [*first, total(first, "North Total"), *second, total(second, "South Total")]
    body = {"subtotals": groups, "both levels": [*groups, total(cases)], "top": [total(cases), *cases]}[where]
    with pytest.raises(DataError, match="totals among its cases") as error:
        table([NAMES, *body])
    assert rows_of(table([NAMES, *body], **remedies(error)[0])) == cases


def test_the_margins_of_a_small_table_are_refused(table):
    cells = [["M", "yes", 10, 50], ["M", "no", 5, 50], ["F", "yes", 8, 40], ["F", "no", 4, 60]]
    by_smoking = [["Total", "yes", 18, 90], ["Total", "no", 9, 110]]
    others = [["M", "Total", 15, 100], ["F", "Total", 12, 100], ["Total", "Total", 27, 200]]
    for margins in (by_smoking, by_smoking + others):
        rows = [["sex", "smokes", "cases", "n"], *cells, *margins]
        with pytest.raises(DataError, match="totals among its cases") as error:
            table(rows)
        assert rows_of(table(rows, **remedies(error)[0])) == cells


def test_a_total_of_four_groups_needs_no_label(table):
    assert rows_of(table([NAMES, *DOSES[:4], [None, 2.2, *total(DOSES[:4])[2:]]])) == DOSES[:4]


@pytest.mark.parametrize(
    ("rows", "cases"),
    [
        ([total(DOSES, "England"), *DOSES], 6),
        ([[], total(FIRMS, "England"), *FIRMS], 150),
        ([*([i, *row[1:]] for i, row in enumerate(FIRMS, 1)), [150, *mean(FIRMS)[1:3], total(FIRMS)[3]]], 150),
        ([*FIRMS, ["Media", round(mean(FIRMS)[1]), None, None]], 150),
        ([*FIRMS, ["*Firm", 44, None, None]], 150),
    ],
)
def test_a_row_that_may_be_a_case_is_refused_with_both_remedies(table, rows, cases):
    with pytest.raises(DataError, match="or else a case") as error:
        table([NAMES, *rows])
    assert [len(table([NAMES, *rows], **remedy)) for remedy in remedies(error)] == [cases, cases + 1]


def test_a_mean_may_be_shown_as_a_percentage(table):
    _, age, size, share = mean(FIRMS)
    assert rows_of(table([NAMES, *FIRMS, ["Average", round(age), round(size), f"{share:.0%}"]])) == FIRMS


@pytest.mark.parametrize("name", ["*P61", "†Smith", "Downloaded", "Key Largo: Redux"])
def test_a_last_case_may_start_like_a_footnote(table, name):
    assert len(table([[*NAMES, "remark"], *([*row, None] for row in [*FIRMS, [name, 44, 170, 1]])])) == 151


def test_a_last_case_called_max_may_be_of_the_mean_age(table):
    assert (
        len(table([["id", "age", "note"], ["Ann", 40, "x"], ["Bob", 50, "y"], ["Cy", 60, "z"], ["Max", 50, None]])) == 4
    )


@pytest.mark.parametrize("category", ["Median", "Subtotal", "Total", "Variance"])
def test_a_category_may_be_called_like_a_summary(table, category):
    cases = [[[category, "Other"][i % 2], i + 1, 9000 if i == 40 else 100 + i, i // 2 % 2] for i in range(60)]
    assert rows_of(table([NAMES, *cases])) == cases


ANSWERS = [[30 + i, ["Yes", "No"][i % 2], 60.5 + i] for i in range(12)]
QUESTIONS = ["How old are you?", "Did you\nvote?", "Your weight"]
IMPORT_IDS = [f'{{"ImportId":"QID{j}"}}' for j in range(3)]
LABELS = {"Q1": "How old are you?", "Q2": "Did you vote?", "Q3": "Your weight"}


@pytest.mark.parametrize(
    ("header", "names", "labels"),
    [
        ([list(LABELS), QUESTIONS, IMPORT_IDS], list(LABELS), LABELS),
        ([list(LABELS), QUESTIONS], list(LABELS), LABELS),
        ([list(LABELS), IMPORT_IDS], list(LABELS), {}),
        ([["a", "b", "c"], ["years", "", "(kg)"]], ["a", "b", "c"], {"a": "a (years)", "c": "c (kg)"}),
        ([["a", "b", "c"], ["-", "", "---"]], ["a", "b", "c"], {}),
        ([["Age?", "Vote?", "Kg?"], ["Open-Ended Response", "Response", "Response"]], ["Age?", "Vote?", "Kg?"], {}),
        ([["age", "Visit", ""], ["", "came", "weight"]], ["age", "Visit came", "Visit weight"], {}),
        ([["age", "Wave", ""], ["", 1, 2]], ["age", "Wave 1", "Wave 2"], {}),
        ([["Study"], ["Before", "", "After"], ["kg", "came", "kg"]], ["Before kg", "came", "After kg"], {}),
        ([["Study", "", ""], ["a", "b", "a"]], ["a", "b", "a_2"], {}),
    ],
)
def test_a_header_may_have_several_rows(table, header, names, labels):
    data = table([*header, *ANSWERS])
    assert (data.columns, data.labels, rows_of(data)) == (names, labels, ANSWERS)


def test_the_tick_boxes_of_surveymonkey_are_named_after_their_question(table):
    cases = [[100 + i, "Bus" if i % 2 else None, "Car" if i % 3 else None] for i in range(12)]
    data = table([["Respondent ID", "Which?", ""], ["", "Bus", "Car"], *cases])
    assert (data.columns, rows_of(data)) == (["Respondent ID", "Which? Bus", "Which? Car"], cases)


@pytest.mark.parametrize(
    "first",
    [
        ["refused", "Maybe", "unknown"],
        ["NA", "Why not ask?", ""],
        ["", "Other", "<5"],
        ["over 89", "Maybe", "withheld"],
    ],
)
def test_an_odd_first_case_is_no_header(table, first):
    assert len(table([["a", "b", "c"], first, *ANSWERS])) == 13


def test_above_words_a_question_is_a_label_and_a_currency_is_a_value(table):
    cases = [[["male", "female"][i % 2], ["GBP", "USD", "USD"][i % 3]] for i in range(12)]
    assert rows_of(table([["Q1", "Q2"], ["What is your sex", "Currency"], *cases])) == cases
    assert len(table([["Q1", "Q2"], ["other", "EUR"], *cases])) == 13


def test_header_and_skip_count_the_rows_of_the_file(table):
    rows = [[], ["x", "y", "z", "w"], ["a", "b\nc", "d", "e"], *FIRMS]
    assert table(rows, header=3).columns == table(rows, skip=2).columns == ["a", "b c", "d", "e"]
    assert table(rows, header=[2, 3]).columns == ["x a", "y b c", "z d", "w e"]
    assert rows_of(table(rows, header=2, skip=[3, 4, 100, 153])) == [*FIRMS[1:96], *FIRMS[97:-1]]
    assert table([[2019, 2020], [1, 2]], header=1).columns == ["2019", "2020"]
    assert len(table([*[["Read me first"]] * 130, NAMES, *DOSES], skip=130)) == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"header": 0}, "count from 1"),
        ({"header": "top"}, "count from 1"),
        ({"skip": -1}, "count from 1"),
        ({"header": 30}, "Row 30 of data.* is empty"),
        ({"skip": [30]}, "ends at row 7"),
        ({"skip": 30}, "Leave out fewer rows"),
        ({"header": 1, "skip": 2}, r"skip=\[2\] only the second"),
    ],
)
def test_wrong_row_numbers_are_refused(table, options, message):
    with pytest.raises(OgiveError, match=message):
        table([NAMES, *DOSES], **options)


@pytest.mark.parametrize("name", ["^a.*$", "*", "cell", "count"])
def test_no_name_is_taken_for_a_pattern(table, name):
    for cells, values in [([" a", "b", "NA"], ["a", "b", None]), (["$1", "($2)", "-99"], [1, -2, None])]:
        data = table([["ab", name], *enumerate(cells)], missing=-99)
        assert data.frame.to_dict(as_series=False) == {"ab": [0, 1, 2], name: values}
    assert len(open_data({name: [1, -99]}, missing=-99).load().frame.drop_nulls()) == 1
