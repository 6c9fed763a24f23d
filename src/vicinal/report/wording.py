"""The message catalogue of one language, and its numbers, dates, lists and plurals by CLDR's rules."""

import math
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from babel import Locale
from babel.dates import format_date
from babel.lists import format_list
from babel.numbers import NumberPattern, get_decimal_symbol, get_group_symbol

from vicinal.report.cut_lists import Cut, CutLists
from vicinal.report.measure import MOST_DIGITS, Measure

# The English messages are British: "2 January 2027", and no comma before "and".
LOCALES = {"en": "en_GB"}
NO_VALUE = "–"
MINUS = "−"
NO_BREAK = "\u00a0"
# Numbers outside this range are written with a power of ten.
PLAIN_RANGE = (1e-4, 1e15)
MOST_PLACES = 7
SMALLEST_P = 1e-4
NAMES_IN_A_SENTENCE = 5
# An opened list stops here.
MOST_LISTED = 5000
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# French sets a space before these marks and inside guillemets; a line must not break there.
FRENCH_SPACE = re.compile(r" (?=[:;?!%»])|(?<=«) ")


def user_text(text: object) -> str:
    """A name or label from a user's file, on one line and unable to reorder the sentence around it."""
    line = CONTROL.sub(" ", str(text)).strip()
    # Files tell namesakes apart by their district, which may bear the same name: "Alost (Alost)".
    name, _, district = line.partition(" (")
    line = name if district == name + ")" else line
    return f"\u2068{line}\u2069" if RIGHT_TO_LEFT.search(line) else line


def _significant(value: float) -> str:
    """Three or four significant digits, and every digit before the point."""
    if value == 0 or abs(value) >= 1000:
        return f"{value:z,.0f}"
    return f"{value:,.{max(1, 2 - math.floor(math.log10(abs(value))))}f}".rstrip("0").rstrip(".")


def _number_formats(locale: Locale) -> dict[str, str]:
    """CLDR's marks and patterns, which the page's script also gets.

    Python writes the digits: `format_decimal` takes 23 µs instead of 1, and reports hold many thousands.
    """

    def template(pattern: NumberPattern, is_negative: bool = False) -> str:
        text = pattern.prefix[is_negative] + "{value}" + pattern.suffix[is_negative]
        return text.replace("¤", "{unit}").replace("-", MINUS)

    return {
        "decimal": get_decimal_symbol(locale),
        "thousands": get_group_symbol(locale),
        "percent": template(locale.percent_formats[None]),
        "money": template(locale.currency_formats["standard"]),
        "negative_money": template(locale.currency_formats["standard"], is_negative=True),
    }


class Wording:
    """Messages by dotted key. One with plural forms (`one`, `other`, ...) is chosen by its `count`.

    >>> Wording("fr").number(12345.6)
    '12\u202f346'
    """

    def __init__(self, language: str, region_names: Mapping[str, str] | None = None) -> None:
        self.language, self.region_names = language, region_names or {}
        self.messages: dict[str, str] = {}
        for topic in Path(__file__).with_name("messages").iterdir():
            self.messages |= read_messages(topic, language)
        self.locale = Locale.parse(LOCALES.get(language, language))
        formats = _number_formats(self.locale)
        self.messages |= {f"format.{key}": text for key, text in formats.items()}
        self._marks = str.maketrans({",": formats["thousands"], ".": formats["decimal"], "-": MINUS})
        self.cut_lists = CutLists(self.group("format.more").values())

    def with_messages(self, messages: Mapping[str, str]) -> "Wording":
        other = copy(self)
        other.messages = {**self.messages, **messages}
        return other

    def __call__(self, key: str, /, **values: Any) -> str:
        if key not in self.messages:
            form = f"{key}.{self.locale.plural_form(values['count'])}"
            key = form if form in self.messages else f"{key}.other"
        texts = {
            name: value if isinstance(value, str) else self.number(value) for name, value in values.items()
        }
        return self.messages[key].format_map(texts)

    def group(self, prefix: str) -> dict[str, str]:
        """The messages under a prefix, by the rest of their keys."""
        start = prefix + "."
        return {key.removeprefix(start): text for key, text in self.messages.items() if key.startswith(start)}

    def number(self, value: float, places: int | None = None) -> str:
        """With exactly `places` decimals, or else three or four significant digits."""
        if not math.isfinite(value):
            return NO_VALUE
        if abs(value) >= PLAIN_RANGE[1] or (places is None and 0 < abs(value) < PLAIN_RANGE[0]):
            digits, power = f"{value:.2e}".split("e")
            text = f"{digits.rstrip('0').rstrip('.')}E{int(power)}"
        else:
            text = f"{value:z,.{places}f}" if places is not None else _significant(value)
        return text.translate(self._marks)

    def quantity(self, value: float, measure: Measure) -> str:
        """As `formatNumber` in assets/data.js writes it."""
        shown = float(measure.rounded(value))
        if not math.isfinite(shown):
            return NO_VALUE
        if shown == 0 or PLAIN_RANGE[0] <= abs(shown) < PLAIN_RANGE[1]:
            needed = len(f"{shown:.{MOST_PLACES}f}".rstrip("0").partition(".")[2])
            room = MOST_DIGITS - 1 - math.floor(math.log10(abs(shown) or 1))
            text = self.number(shown, max(needed, min(measure.places, room)))
        else:
            text = self.number(shown)
        return self.with_unit(text, measure)

    def with_unit(self, text: str, measure: Measure) -> str:
        """For a number that is written already."""
        if text == NO_VALUE:
            return text
        if measure.unit == "%":
            return self("format.percent", value=text)
        if measure.is_money:
            key = "format.negative_money" if text.startswith(MINUS) else "format.money"
            return self(key, value=text.removeprefix(MINUS), unit=measure.unit[0]) + measure.unit[1:]
        return f"{text}{NO_BREAK}{measure.unit}" if measure.unit else text

    def percent(self, share: float) -> str:
        """A share that never rounds to none or all unless it is."""
        if not math.isfinite(share):
            return NO_VALUE
        value = 100 * share
        if 0 < value < 0.1:
            return f"<{NO_BREAK}" + self("format.percent", value=0.1)
        if 99.9 < value < 100:
            return f">{NO_BREAK}" + self("format.percent", value=99.9)
        return self("format.percent", value=round(value, 0 if 10 <= value <= 99 else 1))

    def date(self, text: str) -> str:
        """A day such as 2027-01-02 in words. Other text stays, since 2011-12 may be a month or two years."""
        try:
            day = datetime.strptime(text, "%Y-%m-%d")
        except ValueError:
            return user_text(text)
        return format_date(day, "long", self.locale)

    def p_value(self, p: float) -> str:
        if p < SMALLEST_P:
            return f"<{NO_BREAK}{self.number(SMALLEST_P)}"
        return self.number(p, 4 if p < 0.001 else 3 if p < 0.1 else 2)

    def p_statement(self, symbol: str, p: float, is_bound: bool = False) -> str:
        """ "p = 0.03", or with ≤ if `p` only bounds the true value."""
        text = self.p_value(p)
        relation = "" if p < SMALLEST_P else ("≤" if is_bound else "=") + NO_BREAK
        return f"{symbol}{NO_BREAK}{relation}{text}"

    def reason(self, code: str) -> str:
        """A clause for a code of the tables. An unknown one is shown as it is and never fails a run."""
        return self.messages.get(f"reason.{code}", code)

    def codes(self, prefix: str) -> Callable[[str], str]:
        """From a code to the message under `prefix`. A code without one stays as it is."""
        return lambda code: self.messages.get(f"{prefix}.{code}", code)

    def quoted(self, label: str) -> str:
        return self("format.quoted", label=label)

    def region(self, name: str) -> str:
        """A region that is known only by a number is said to be one."""
        name = self.region_names.get(name, name)
        return self("document.region", name=name) if name[:1].isdigit() and " " not in name else name

    def given(self, text: str | None, key: str) -> str:
        """The study's own text, or else the catalogue's."""
        return user_text(text) if text else self(key)

    def listing(
        self, items: Iterable[str], limit: int = NAMES_IN_A_SENTENCE, table: str = "", total: int = 0
    ) -> str:
        """ "A, B and C", or the first `limit` and how many more.

        The page can open the rest, and the PDF says that the published `table` has it.
        Give the `total` if there are too many to pass them all.
        """
        items, file = list(items), table and f"tables/{table}.csv"
        total = max(total, len(items))
        if total > limit + 1:
            more, rest = self("format.more", count=total - limit), items[limit:MOST_LISTED]
            if beyond := total - limit - len(rest):
                rest.append(
                    f"{self('format.more', count=beyond)} {file and self('format.rest_in', file=file)}"
                )
            text = format_list([*items[:limit], more], locale=self.locale)
            return self.cut_lists.add(text, Cut(more, tuple(rest), file))
        return format_list(items, locale=self.locale)


def read_messages(source: Path | Mapping[str, Mapping[str, Any]], language: str) -> dict[str, str]:
    """From a folder with a file per language, or from tables by language. English fills the gaps."""
    english, own = (
        _read(source / f"{code}.toml") if isinstance(source, Path) else _flatten(source.get(code, {}))
        for code in ("en", language)
    )
    return {key: text for key, text in english.items() if f"{key}.other" not in own} | own


@cache
def _read(path: Path) -> dict[str, str]:
    return _flatten(tomllib.loads(path.read_text(encoding="utf-8"))) if path.exists() else {}


def _flatten(table: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    messages: dict[str, str] = {}
    for key, value in table.items():
        if isinstance(value, dict):
            messages |= _flatten(value, f"{prefix}{key}.")
        else:
            messages[prefix + key] = FRENCH_SPACE.sub(NO_BREAK, value)
    return messages
