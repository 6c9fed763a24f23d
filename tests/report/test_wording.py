import re
import tomllib
from collections import ChainMap, Counter
from string import Formatter
from typing import get_args

import numpy as np
import pytest
from babel.numbers import format_currency, format_decimal
from hypothesis import given
from hypothesis import strategies as st
from support.shared import CHECKOUT

from vicinal.analyses.autocorrelation.settings import Autocorrelation, Test
from vicinal.analyses.covariance.settings import Covariance
from vicinal.analyses.declaration import resolved
from vicinal.analyses.outliers.settings import Detector
from vicinal.analyses.registry import Registry
from vicinal.data.codes import Kind, Reason, Status, Strength
from vicinal.report.document import Paragraph
from vicinal.report.file_names import distinct, slug
from vicinal.report.measure import Measure
from vicinal.report.render import lists
from vicinal.report.wording import MOST_LISTED, Wording, _flatten, user_text
from vicinal.study import weights as settings
from vicinal.study.model import Study

LANGUAGES = get_args(Study.model_fields["language"].annotation)
PACKAGE = CHECKOUT / "src/vicinal"
FOLDERS = [*PACKAGE.glob("report/messages/*"), *PACKAGE.glob("analyses/*/messages")]
CHAPTERS = [resolved(analysis.chapter) for analysis in Registry() if analysis.chapter]
SAY = {
    language: Wording(language).with_messages(
        ChainMap(*(chapter.catalogue(language) for chapter in CHAPTERS))
    )
    for language in LANGUAGES
}


def fields(message):
    return {name for _, name, _, _ in Formatter().parse(message) if name}


def written(folder, language):
    return _flatten(tomllib.loads((folder / f"{language}.toml").read_text(encoding="utf-8")))


def choices(section, key):
    return get_args(section.model_fields[key].annotation)


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_has_the_same_messages_with_the_same_values(language):
    for folder in FOLDERS:
        assert written(folder, language).keys() == written(folder, "en").keys(), folder
    english, other = SAY["en"].messages, SAY[language].messages
    for key, message in other.items():
        optional = {"count"} if key.endswith(".one") else set()
        assert fields(message) - optional == fields(english[key]) - optional, key


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_reason_is_translated(language):
    assert set(Reason) - SAY[language].group("reason").keys() == set()


def test_no_message_is_hidden_by_another_of_its_name():
    keys = [key for folder in FOLDERS for key in written(folder, "en")]
    counts = Counter(key.removesuffix(".one") for key in keys)
    assert [key for key, count in counts.items() if count > 1] == []


def test_every_setting_and_code_has_words():
    wanted = {
        "test": get_args(Test),
        "detector": get_args(Detector),
        "weights": choices(settings.Weights, "rule") + choices(settings.Weights, "style"),
        "estimator": choices(Covariance, "method"),
        "alternative": choices(Autocorrelation, "alternative"),
        "correction": choices(Autocorrelation, "correction"),
        "kind": Kind,
        "status": Status,
        "verdict": [
            f"{pattern}_{strength}" for pattern in ("clustered", "dispersed") for strength in Strength
        ],
    }
    for group, codes in wanted.items():
        assert set(codes) <= SAY["en"].group(group).keys(), group


def test_every_key_written_in_the_code_is_in_the_catalogue():
    keys = {re.sub(r"\.(one|other)$", "", key) for key in SAY["en"].messages} | SAY["en"].messages.keys()
    groups = "|".join({key.partition(".")[0] for key in keys})
    paths = [*PACKAGE.glob("report/**/*.py"), *PACKAGE.glob("analyses/*/*.py")]
    source = "".join(path.read_text() for path in paths)
    used = set(re.findall(rf'(?<!codes\()(?<!group\()"((?:{groups})\.\w+)"', source))
    assert len(used) > 150
    assert used <= keys


def test_translations_say_that_a_model_wrote_them():
    assert "modèle de langage" in SAY["fr"]("methods.translation")
    assert "taalmodel" in SAY["nl"]("methods.translation")


@pytest.mark.parametrize(
    ("language", "large", "small", "share"),
    [
        ("en", "1,234,568", "−0.0457", "12%"),
        ("fr", "1\u202f234\u202f568", "−0,0457", "12\u00a0%"),
        ("nl", "1.234.568", "−0,0457", "12%"),
    ],
)
def test_numbers_follow_the_language(language, large, small, share):
    say = SAY[language]
    assert (say.number(1234567.8), say.number(-0.04567), say.percent(0.123)) == (large, small, share)


@pytest.mark.parametrize("language", LANGUAGES)
@given(st.integers(-(10**12), 10**12))
def test_numbers_and_money_are_written_as_babel_writes_them(language, value):
    say = SAY[language]
    euros = format_currency(value, "EUR", locale=say.locale)
    assert say.quantity(value, Measure("€")) == re.sub(r"[.,]00(?!\d)", "", euros).replace("-", "−")
    assert say.number(value / 8, 3) == format_decimal(value / 8, "#,##0.000", say.locale).replace("-", "−")


@pytest.mark.parametrize(
    ("language", "money", "day"),
    [
        ("en", "$15,100", "2 March 2027"),
        ("fr", "15\u202f100\u00a0$", "2 mars 2027"),
        ("nl", "$\u00a015.100", "2 maart 2027"),
    ],
)
def test_money_and_dates_follow_the_language(language, money, day):
    say = SAY[language]
    assert say.quantity(15100, Measure("$")) == money
    assert say.date("2027-03-02") == day
    for text in ("2021", "2011-12", "2027-02-30", "1974-78 and 1979-84"):
        assert say.date(text) == text


def test_rounding_never_tells_an_untruth():
    say = SAY["en"]
    assert [say.percent(share) for share in (0.00001, 0.99999, 1)] == ["<\u00a00.1%", ">\u00a099.9%", "100%"]
    assert say.p_value(0.0) == "<\u00a00.0001"
    assert say.p_statement("q", 0.001, is_bound=True) == "q\u00a0≤\u00a00.001"
    assert say.number(-0.0001, 2) == "0.00"
    assert [say.number(value) for value in (np.nan, 1.5e150, -2e-150)] == ["–", "1.5E150", "−2E−150"]


def test_an_indicator_keeps_its_decimals_but_no_value_loses_its_digits():
    measure = Measure.of(np.array([12.34, 15.0, 18.765, np.nan]), "%")
    texts = [SAY["en"].quantity(value, measure) for value in (15, 6.66, 0.0123, 0, 12345.6)]
    assert texts == ["15.0%", "6.7%", "0.012%", "0.0%", "12,346%"]
    assert Measure.of(np.array([1.0, 2.0, 7.0])).places == 0


@given(st.floats(-1e12, 1e12), st.integers(0, 6))
def test_a_quantity_reads_back_within_its_two_digits(value, places):
    text = SAY["en"].quantity(value, Measure("", places))
    assert float(text.replace(",", "").replace("−", "-")) == pytest.approx(value, rel=0.05, abs=1e-300)


def test_plurals_and_lists():
    say = SAY["en"]
    assert [say("document.places", count=count) for count in (1, 1200)] == ["1 place", "1,200 places"]
    french = [SAY["fr"]("document.places", count=count).split()[-1] for count in (0, 1.5, 2, 10**6)]
    assert french == ["territoire", "territoire", "territoires", "territoires"]
    assert say.listing("abc", 2) == "a, b and c"
    assert say.listing("abcd", 2) == "a, b and 2 more"


@pytest.mark.parametrize("language", SAY)
def test_a_cut_list_is_found_again_in_its_sentence(language):
    say, many = Wording(language), [f"n{at}" for at in range(MOST_LISTED + 7)]
    first, alike, long = say.listing("abcd", 2, "join"), say.listing("abyz", 2), say.listing(many, 2, "join")
    sentence = f"{alike}; {first}, {long}. {say.listing('abc', 2)} {say('format.more', count=2)}"
    rests = {text: rest for text, _, rest in lists.for_page(say, [Paragraph(sentence)])}
    seen, page = (say("format.rest_in", file=file) for file in ("tables/join.csv", "report.html"))
    assert rests == {
        first: ["c", "d"],
        alike: ["y", "z"],
        long: [*many[2:-7], f"{say('format.more', count=7)} {seen}"],
    }
    assert lists.for_page(say, "Another page") == []
    assert lists.for_print(say, sentence).startswith(f"{alike} {page}; {first} {seen}, {long} {seen}. ")


def test_users_text_cannot_reorder_or_break_a_sentence():
    assert user_text("a\nb\u202e") == "a b"
    assert user_text("חיפה") == "\u2068חיפה\u2069"
    assert SAY["en"].quoted("{label} {0}") == "“{label} {0}”"


@given(st.text())
def test_any_text_gives_one_safe_file_name(text):
    name = slug(text)
    assert 0 < len(name.encode()) <= 200
    assert not set(name) & set('./\\:*?"<>|%# \0')


def test_file_names_stay_readable_and_distinct():
    assert [slug(text) for text in ("Région wallonne", "東京都", "..")] == [
        "region-wallonne",
        "東京都",
        "unnamed",
    ]
    assert distinct(["a", "A", "a-2"], "-") == ["a", "A-2", "a-2-2"]
