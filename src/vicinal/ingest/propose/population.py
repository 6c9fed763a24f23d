"""Find the columns that give each unit's size. Numbers alone do not tell people from prices."""

import re

import numpy as np

from vicinal.ingest.propose.measures import FEWEST_PRESENT, Measure
from vicinal.ingest.propose.periods import split_period
from vicinal.ingest.sheets.amounts import scales_with
from vicinal.ingest.sheets.roles import name_words, spaced_words

PEOPLE = re.compile(
    r"^(tot|total)?pop(n|tot|total|est\w*)?$|population|popolazione|poblaci|popula[cç]|bev(o|ö|oe)lk|befolk"
    r"|ludno|folkmängd|inhabitants|habitant|abitanti|residents|residenti|inwoners|^inw$|einwohner"
)
# As a category or a title, these are only the unit in which something else is counted.
PERSONS = {"people", "persons", "personen", "personnes", "personas", "pessoas"}
UNIVERSES = re.compile(
    r"(households|ménages|huishoudens|haushalte|hogares|taxpayers|contribuenti|contribuables|aangiften"
    r"|electorate|(civilian )?labou?r force)"
)
FILLERS = {
    *("total", "totale", "totaal", "totalt", "tot", "insgesamt", "ogółem", "all", "the", "des", "van"),
    *("number", "count", "numero", "nombre", "nbr", "aantal", "aant", "anzahl", "value", "obs", "of", "de"),
    *(
        "estimate",
        "estimated",
        "estimada",
        "est",
        "census",
        "censo",
        "usual",
        "usually",
        "mid",
        "year",
        "end",
    ),
    *(
        "resident",
        "residente",
        "permanent",
        "municipale",
        "légale",
        "legal",
        "droit",
        "both",
        "sexes",
        "ages",
    ),
    *("january", "janvier", "januari", "januar", "gennaio", "enero", "april", "july", "december", "dezember"),
}
SUBGROUP = re.compile(
    r"\b(poverty|poor|(fe)?males?|(wo)?men|[hf][oe]mmes|mannen|vrouwen|männlich|weiblich|foreign\w*|born|aged"
    r"|under|over|active|rural|urban|étrang\w+|ausländ\w*|extranjer\w+|stranier\w+|(un)?employed|with(out)?"
    r"|change|growth|increase|chg|years|ans|jaar|jahren?|años|anos|non|\w*groei|\w*entwicklung)\b"
    r"|\d ?\+|\d ?(-|to) ?\d"
)
MONEY = re.compile(r"[€$£]|\b(eur|euros?|usd|gbp|income|price|revenu|inkomen|einkommen)\b")
MOST_PEOPLE = 1.5e9
NEARLY_ALL = 0.9


def names_people(measure: Measure) -> bool:
    """Whether it is called the population, with nothing that narrows it. A bare "Total" takes the title."""
    text = spaced_words(" ".join(measure.texts))
    if SUBGROUP.search(split_period(text)[0]) or MONEY.search(text):
        return False
    names = [_last_heading(name) for name in (measure.label, measure.entry.name)]
    is_column = not isinstance(measure.draft.slices.get(measure.entry.name), dict)
    if is_column and names[1] and names[1] <= PERSONS:
        return True
    titles = [spaced_words(split_period(title)[0]) for title in measure.draft.titles]
    # A table's number, such as 173-01, is no age band.
    if not any(names) and not SUBGROUP.search(re.sub(r"\d", "", " ".join(titles))):
        names = [_last_heading(title) for title in titles if not SUBGROUP.search(title)]
    return any(words and all(map(PEOPLE.search, words)) for words in names)


def _last_heading(name: str) -> set[str]:
    """The telling words of the innermost part of a name that has any."""
    headings = [name_words(part) - FILLERS for part in re.split(r"!!|[|;]", name)]
    telling = [{word for word in words if len(word) > 2} for words in headings]
    return next(filter(None, reversed(telling)), set())


def find_sizes(measures: list[Measure]) -> tuple[list[Measure], str]:
    """Head counts of whole units, one for each table and period, best first; and what shows it."""
    fullest = max((np.isfinite(measure.values).sum() for measure in measures), default=0)
    counts = [
        m
        for m in measures
        if m.is_count
        and not (m.is_rate or m.meaning.whole)
        and np.isfinite(m.values).sum() >= FEWEST_PRESENT * fullest
        and np.nansum(m.values) < MOST_PEOPLE
    ]

    def is_universe(measure: Measure) -> bool:
        names = (re.findall(r"[^\W\d_]+", spaced_words(name)) for name in (measure.label, measure.entry.name))
        named = any(UNIVERSES.fullmatch(" ".join(w for w in words if w not in FILLERS)) for words in names)
        others = (other for other in measures if other is not measure)
        return named and any(scales_with(other.values, measure.values) for other in others)

    for test, proof in (
        (names_people, "the largest count that the file calls a population"),
        (is_universe, "no column counts residents; this one counts the whole that other columns follow"),
        (lambda m: m.meaning.all_ages, "the total of all ages; remove this if it counts events, not people"),
    ):
        if found := list(filter(test, counts)):
            best: dict[tuple[str, str], Measure] = {}
            for measure in found:
                rival = best.setdefault((measure.entry.table, measure.period), measure)
                if np.nansum(rival.values) < NEARLY_ALL * np.nansum(measure.values):
                    best[measure.entry.table, measure.period] = measure
            largest = max(np.nanmedian(m.values) for m in best.values())
            sizes = [m for m in best.values() if np.nanmedian(m.values) >= FEWEST_PRESENT * largest]
            return sorted(sizes, key=lambda m: m.period, reverse=True), proof
    return [], ""
