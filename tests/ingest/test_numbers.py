import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.ingest import CODES, places

from vicinal.errors import InputError
from vicinal.ingest.formats.numerals import matches, read_numerals
from vicinal.ingest.sheets.codes import as_texts


def table(*cells, delimiter=";", other=("1", "2", "3")):
    rows = zip(CODES, cells, other, strict=True)
    return "\n".join(delimiter.join(row) for row in [("code", "x", "y"), *rows]) + "\n"


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1,5", 1.5),
        ("1.234,5", 1234.5),
        ("1,234.5", 1234.5),
        ("1.234.567", 1234567),
        ("1 234", 1234),
        ("1\u202f234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("12,34,567", 1234567),
        ("0,123", 0.123),
        ("1234.567", 1234.567),
        ("−3", -3),
        ("+3", 3),
        (".5", 0.5),
        ("1,5E-150", 1.5e-150),
        ("12,5 %", 12.5),
        ("-$1,200.50", -1200.5),
        ("12 €", 12),
        ("12.3 p", 12.3),
        ("12.3 f", 12.3),
        ("12(r)", 12),
        ("12*", 12),
        ("１２．５", 12.5),
    ],
)
def test_ways_to_write_a_number(files, cell, value):
    assert files.column(table(cell, "7", "8")) == [value, 7, 8]


@pytest.mark.parametrize(
    "mark", ["-666666666", "-99999999", "-9999", "s", ".", "-", "(X)", ":", "...", "NA", "", "#DIV/0!", "<5"]
)
def test_marks_are_missing_and_counted(files, mark):
    joined = files.join(table(mark, "7", mark))
    assert joined.columns["x"].isna().tolist() == [True, False, True]
    assert joined.detected["marks"] == {"x": {mark: 2}}


def test_a_short_sentinel_among_other_negative_numbers_is_a_number(files):
    assert files.column(table("-999", "-700", "20")) == [-999, -700, 20]


@pytest.mark.parametrize("sentinel", ["-666666666", "-9999", "-3.4e38"])
def test_declared_marks_add_to_detected_sentinels(files, sentinel):
    assert files.column(table(sentinel, "250,000+", "7"), missing="250,000+") == [None, None, 7]
    assert files.column(table(sentinel, "-5000.0", "7"), missing="-5000") == [None, None, 7]
    assert files.column(table(sentinel, "s", "7"), missing=[]) == [float(sentinel), None, 7]


def test_declared_marks_and_zeros(files):
    assert files.column(table("4", "-1.0", "n.5"), missing=["-1", "n.5"]) == [4, None, None]
    assert files.column(table("-", ".", "4"), zero="-") == [0, None, 4]


def test_the_file_settles_three_digits_after_a_mark(files):
    assert files.column(table("1.234", "7", "8", other=("0,5", "1", "2"))) == [1234, 7, 8]
    assert files.column(table("1.234", "7", "8", other=("0.5", "1", "2"))) == [1.234, 7, 8]
    assert files.column(table("1.234", "7.000", "8.120", delimiter=",")) == [1.234, 7, 8.12]
    assert files.column(table('"1,234"', "7", "8", delimiter=",")) == [1234, 7, 8]


@pytest.mark.parametrize(
    "text",
    [
        table("1.234", "7.100", "8.000"),
        table("1,234", "7", "8"),
        table("1.234", "987", "640", delimiter=","),
        table("1.234", "7", "8", other=("31.12.2015",) * 3),
        table("1.5", "2,5", "8"),
        table("1.234", "12.345", "1.23", other=("0,5", "1", "2")),
    ],
)
def test_what_the_file_cannot_settle_names_decimal(files, text):
    with pytest.raises(InputError, match=r"t.csv, column 'x'.*Set `decimal`"):
        files.column(text)


def test_a_doubt_outside_the_map_does_not_matter(files):
    assert files.column(table("700", "800", "900") + "Total;2.400;6\n") == [700, 800, 900]


def test_decimal_overrides(files):
    assert files.column(table("1.234", "7", "8"), decimal=",") == [1234, 7, 8]
    with pytest.raises(InputError, match=r"row 2: cannot read '1.5'"):
        files.column(table("1.5", "7", "8"), decimal=",")


@pytest.mark.parametrize("cell", ["12x3", "1 23", "1,2,3", "2,500-", "12²", "5 k", "1e999", "2021-03-31"])
def test_a_cell_that_is_no_number_names_its_row(files, cell):
    with pytest.raises(InputError, match=r"column 'x', row 3: cannot read"):
        files.column(table("1", cell, "3"))


def test_brackets_need_a_meaning(files):
    text = table("(1,5)", "(2)", "(X)")
    with pytest.raises(InputError, match="Set `brackets`"):
        files.column(text)
    assert files.column(text, brackets="negative") == [-1.5, -2, None]
    assert files.column(text, brackets="uncertain") == [1.5, 2, None]


def test_per_cent_beside_fractions_is_refused(files):
    with pytest.raises(InputError, match="mixes per cent and fractions"):
        files.column(table("12%", "0.13", "14%"))


def test_text_is_no_number(files):
    with pytest.raises(InputError, match="holds text such as 'North'"):
        files.column(table("North", "South", "East"))


def test_faults_outside_the_map_or_the_study_do_not_matter(files):
    assert files.column(table("1", "2", "3", other=("1", "2x2", "3")) + "09999;1x1;1\n") == [1, 2, 3]


@pytest.mark.parametrize("mark", ["-3.4028235e+38", "-3.40282e38", "-1.7976931348623157e+308", "-2147483648"])
def test_the_no_data_values_of_gis_software(files, mark):
    assert files.column(table(mark, "-9999.00", "7")) == [None, None, 7]


def test_grouped_head_counts_beside_coordinates_are_in_doubt(files):
    text = table("1.234", "987", "22.345", other=("50.1234", "50.2", "51.37"))
    with pytest.raises(InputError, match="Set `decimal`"):
        files.column(text)
    assert files.column(text, decimal=",") == [1234, 987, 22345]
    assert files.column(text.replace("987", "9")) == [1.234, 9, 22.345]


def test_brackets_after_a_currency_sign(files):
    assert files.column(table("$(4.50)", "$3.25", "7"), brackets="negative") == [-4.5, 3.25, 7]


@given(st.lists(st.from_regex(r"-?[0-9]{1,5}([.,][0-9]{1,4})?", fullmatch=True), min_size=1))
def test_plain_cells_read_as_they_do_with_a_currency_sign(texts):
    plain, signed = (read_numerals(as_texts(text + sign for text in texts)) for sign in ("", " €"))
    np.testing.assert_array_equal([plain.point, plain.comma], [signed.point, signed.comma])


def test_a_table_of_many_blocks_with_mostly_distinct_cells(files):
    rng = np.random.default_rng(0)
    codes = [f"{code:06}" for code in range(40_000)]
    values = pd.DataFrame({"x": rng.normal(size=len(codes)), "y": rng.normal(size=len(codes))}, codes)
    values.loc[rng.random(len(codes)) < 0.6, "y"] = np.nan
    joined = files.join(values.to_csv(index_label="code", na_rep="s"), places(codes))
    np.testing.assert_array_equal(joined.columns[["x", "y"]], values)
    assert joined.detected["marks"] == {"y": {"s": values["y"].isna().sum()}}


def written(numbers, mark):
    return [f"{number:,}".replace(",", mark) for number in numbers]


def census(files, delimiter=",", **columns):
    codes = [f"{code:05}" for code in range(1001, 1001 + len(next(iter(columns.values()))))]
    text = pd.DataFrame({"code": codes, **columns}).to_csv(index=False, sep=delimiter)
    return files.join(text, places(codes), columns={name: name for name in columns}).columns


@pytest.mark.parametrize(("mark", "decimal", "delimiter"), [".,;", "..,", "..;", ",,;", ",.,"])
def test_bare_hundreds_beside_padded_thousands_prove_the_grouping(files, mark, decimal, delimiter):
    people = [*np.random.default_rng(0).lognormal(7, 1, 60).astype(int), 2030]
    latitudes = [f"50{decimal}{1000 + row}" for row in range(len(people))]
    read = census(files, delimiter, people=written(people, mark), latitude=latitudes)
    assert read["people"].tolist() == people
    assert read["latitude"].between(50, 51).all()


def test_one_small_place_among_thousands_is_never_read_beside_decimals(files):
    people, seniors = [85, 12033, 25410, 13007, 9120, 33001], [14, 335, 4810, 907, 820, 611]
    for others in ({}, {"latitude": [50.1234] * 6}):
        with pytest.raises(InputError, match=r"column 'people': '12.033' is 12.033 or 12033"):
            census(files, people=written(people, "."), **others)
    assert census(files, people=written(people, "."), old=written(seniors, "."))["people"].tolist() == people


@pytest.mark.parametrize("sentinel", ["-99", "-999", "-9999"])
def test_a_bare_sentinel_leaves_padded_decimals_as_they_are(files, sentinel):
    assert files.column(table("81.230", sentinel, "79.004", delimiter=",")) == [81.23, None, 79.004]


@pytest.mark.parametrize("style", ["{:.3f}", "{:g}", "{:.4g}", "{:.5g}"])
def test_decimals_as_programs_write_them_are_never_taken_for_thousands(files, style):
    rng = np.random.default_rng(1)
    for size in (6, 12, 200):
        numbers = np.where(rng.random(size) < 0.5, rng.integers(50, 900, size), rng.uniform(1, 9, size))
        texts = [style.format(number) for number in numbers.round(3)]
        read = census(files, x=[*texts, style.format(2.03)])
        assert read["x"].tolist() == [*map(float, texts), 2.03]


@pytest.mark.parametrize("pattern", [r"\pL{3}", r"\p{Lu}\p{Ll}{2}|\p{Lo}", r"^\p{Sc}?\d", r"(?i)^\pL.\d$"])
def test_a_text_matches_alike_whether_or_not_the_others_are_ascii(pattern):
    texts = [text for one in map(chr, range(128)) for text in (one * 3, f"{one}ab", f"{one}5", f"a{one}5")]
    alone = matches(as_texts(texts), pattern)
    assert alone.any()
    assert (alone == matches(as_texts([*texts, "é"]), pattern)[:-1]).all()
