"""What the categories of a long table are: units of measure, flags, bands, totals and subtotals."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from vicinal.data.names import spaced_words
from vicinal.frames import Floats
from vicinal.ingest.sheets.amounts import names_a_rate
from vicinal.ingest.sheets.roles import name_words

# Whole names only: "units in structure" and "marital status" are classifications.
UNIT_NAME = re.compile(
    r"((value|obs) )?"
    r"(units?|unit[eé]s?|unità|unidade?s?|(mass|maß)?einheit|eenheid|enhet|jednostka|uom|currency|measures)"
    r"( (of|de|di))?( (measure|mesure|medida|misura|miary))?( (name|code|label|id|short|long|kurz|lang))?"
)
MAGNITUDE = r"(?i)\b(thousands?|millions?|billions?|milliers|tausend|duizend)\b"
FLAG_NAME = re.compile(
    r"((obs|conf|observation|value|data|quality) )?(flags?|status|conf|symbol|footnotes?|atrybut)"
    r"( (name|code|label))?"
)
AGE_WORDS = {"age", "ages", "âge", "alter", "altersgruppe", "altersgruppen", "leeftijd", "edad", "idade"}
AGE_WORDS |= {"età", "eta", "wiek", "ålder", "alder"}
# Statistical codes for per cent, rates, indices and amounts per inhabitant.
RATE_CODE = re.compile(r"(PC|PT|RT|RCH|PCH|INX|IX|I\d\d|P)(_\w+)?|\w+_HAB(_\w+)?")
AMOUNT_CODE = re.compile(r"(NR|THS|MIO|BN)(_\w+)?")
TOTAL_WORDS = re.compile(
    r"(?i)_?t|tot|all|both sexes|ensemble|insgesamt|gesamt|ogółem|celkem|tota+l[et]?([ :,][^\d]*)?"
    r"|all (ages|persons|people|categories\b.*)|ambos sexos|todas las edades|[総总總][数數]|合計|합계"
)
BELOW = re.compile(
    r"(?i)<|(?<![a-z])(lt|under|less|below|moins|unter|jonger|minder|menos|menor|meno)(?![a-z])"
)
UP_TO = re.compile(r"(?i)≤|(?<![a-z])(le|up to|or less|and under|or under|ou moins|bis)(?![a-z])")
ABOVE = re.compile(
    r"(?i)[+>≥]|(?<![a-z])(ge|gt|over|more|older|above|plus|mehr|älter|meer|ouder|más|mais|più|oltre"
    r"|więcej|higher|at least)(?![a-z])"
)
MALE = re.compile(
    r"(?i)males?|m[ae]n|boys|hommes?|masculino?|mannen|männer|männlich|hombres?|varones|homens|maschi|uomini"
    r"|män|mænd|menn|miehet|mężczyźni|muži?|男性?|남자"
)
FEMALE = re.compile(
    r"(?i)females?|wom[ae]n|girls|femmes?|f[eé]m[ei]nino?|vrouw(en)?|frauen|weiblich|mujer(es)?|mulheres|femmine"
    r"|donne|kvinnor|kvinder|kvinner|naiset|kobiety|žen[ay]|女性?|여자"
)
SEX_INITIALS = [{"m", "f"}, {"h", "f"}, {"h", "m"}, {"m", "v"}, {"m", "w"}, {"m", "k"}]
ROUNDING = 0.002
NEARLY_ALL = 0.9
FEWEST_UNITS = 5
MOST_PARTS = 120
LARGEST_MISFIT = 0.03

Band = tuple[float, float]


def names_units(name: str) -> bool:
    return bool(UNIT_NAME.fullmatch(spaced_words(name).strip()))


def names_flags(name: str) -> bool:
    return bool(FLAG_NAME.fullmatch(spaced_words(name).strip()))


def names_ages(name: str) -> bool:
    return bool(name_words(name) & AGE_WORDS)


def is_rate_unit(unit: str) -> bool:
    return names_a_rate([unit]) or bool(RATE_CODE.fullmatch(unit))


def band(level: str) -> Band | None:
    """The limits of a class such as Y15-24, "65 and over" or "7"."""
    numbers = [float(number) for number in re.findall(r"\d+", re.sub(r"(?<=\d)[,. ](?=\d{3}\b)", "", level))]
    if len(numbers) == 2 and numbers[0] <= numbers[1]:
        return numbers[0], numbers[1]
    if len(numbers) != 1:
        return None
    if BELOW.search(level) or UP_TO.search(level):
        return 0, numbers[0] - (not UP_TO.search(level))
    return numbers[0], math.inf if ABOVE.search(level) else numbers[0]


def overlapping(levels: Iterable[str]) -> tuple[str, str] | None:
    """Two bands that share more than a limit."""
    bands = sorted((limits, level) for level in levels if (limits := band(level)))
    pairs = ((a, b) for (first, a), (second, b) in pairwise(bands) if second[0] < first[1])
    return next(pairs, None)


def touching(levels: Iterable[str]) -> tuple[str, str] | None:
    """Two bands that may both hold a limit. 0-5 and 5-10 do not, unless others read like 10-14 and 15-19."""
    pairs = list(pairwise(sorted((limits, level) for level in levels if (limits := band(level)))))
    closed = any(first[0] > 0 and second[0] == first[1] + 1 for (first, _), (second, _) in pairs)
    for (first, a), (second, b) in pairs:
        if second[0] == first[1] and (closed or first[0] == first[1] or second[0] == second[1]):
            return a, b
    return None


def are_sexes(levels: Sequence[str], initials: bool) -> bool:
    """Whether they are exactly a male and a female label."""
    spelt = all(any(map(sex.fullmatch, levels)) for sex in (MALE, FEMALE))
    return len(levels) == 2 and (spelt or (initials and set(map(str.casefold, levels)) in SEX_INITIALS))


def covers_all_ages(levels: Iterable[str]) -> bool:
    bands = sorted(filter(None, map(band, levels)))
    gapless = all(second[0] <= first[1] + 1 for first, second in pairwise(bands) if first[1] < 90)
    return bool(bands) and bands[0][0] == 0 and bands[-1][1] >= 90 and gapless


def subtotals(table: Floats) -> dict[int, list[int]]:
    """The columns that are, up to rounding, the sum of two or more others, and those others."""
    from scipy.optimize import nnls

    table = table[(table >= 0).all(axis=1) & (table > 0).any(axis=1)]
    if len(table) < FEWEST_UNITS or not 2 < table.shape[1] <= MOST_PARTS:
        return {}
    step = rounding_step(table)
    shares = table / np.sqrt(table.sum(axis=1, keepdims=True))
    found = {}
    for at, whole in enumerate(table.T):
        smaller = np.flatnonzero((table <= whole[:, None] + step).mean(axis=0) >= NEARLY_ALL)
        smaller = smaller[smaller != at]
        if len(smaller) < 2:
            continue
        # Parts that are proportional to each other defeat the fit, so all of them are tried too.
        for parts in (smaller, smaller[nnls(shares[:, smaller], shares[:, at])[0] > 0.5]):
            if len(parts) > 1 and adds_up(whole, table[:, parts].T, step):
                found[at] = parts.tolist()
                break
    return found


def adds_up(whole: Floats, parts: Sequence[Floats] | Floats, step: float | Floats) -> bool:
    misfit = np.abs(np.sum(parts, axis=0) - whole)
    fits = misfit <= np.maximum(step * (len(parts) + 1) / 2, ROUNDING * whole)
    return bool(fits.mean() >= NEARLY_ALL and misfit.sum() < LARGEST_MISFIT * whole.sum())


def rounding_step(values: Floats) -> float:
    """The step to which all values are rounded, such as 0.1, 1 or 5."""
    thousandths = np.round(np.minimum(values, 1e15) * 1000).astype(np.int64)
    return float(np.gcd.reduce(thousandths, axis=None)) / 1000
