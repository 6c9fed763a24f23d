"""Propose a whole study from a map and its tables."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from vicinal.errors import InputError, some
from vicinal.frames import Floats
from vicinal.ingest.pool import MAP, Entry, Pool
from vicinal.ingest.propose.draft import Draft, Line, render_study
from vicinal.ingest.propose.joins import propose_joins
from vicinal.ingest.sheets.amounts import names_a_rate, scales_with
from vicinal.ingest.sheets.header import LEVELS
from vicinal.ingest.sheets.roles import name_words, spaced_words
from vicinal.ingest.variables import RESERVED
from vicinal.study.weights import Weights

POPULATION_WORDS = re.compile(
    r"^(tot|total)?pop(n|tot|total)?$|population|popolazione|poblaci|popula[cç]|bev(o|ö|oe)lk|befolk|ludno"
    r"|inhabitants|habitant|abitanti|residents|residenti|inwoners|einwohner|^persons$"
)
MARGIN_OF_ERROR = re.compile(r"\b(margin of error|moe|standard error|confidence (interval|limit))\b")
PER_WORDS = {"per", "je", "par", "por", "pro"}
PLAIN_WORDS = r"[^\d_]+"
MOST_PEOPLE = 1.5e9
NEARLY_ALL = 0.9
FEWEST_PRESENT = 0.5
LEADING_COLUMNS = 3
LONGEST_UNIT = 12


@dataclass(frozen=True, eq=False)
class _Measure:
    """A column that could be a variable. `reference` is how the study names it."""

    reference: str
    label: str
    entry: Entry
    values: Floats
    unit: str
    sliced: bool
    """Whether it holds only some of a unit's rows."""


def propose_study(
    boundaries: str | Path,
    tables: Sequence[str | Path],
    locate: Callable[[str], Path] = Path,
    min_coverage: float | None = None,
) -> str:
    """The text of `vicinal init`: a commented study that runs as it is.

    Sources are printed as given. `locate` gives the local path of each.
    """
    path, paths = locate(str(boundaries)), [locate(str(table)) for table in tables]
    area, map_draft, drafts, joined = propose_joins(
        str(boundaries), list(map(str, tables)), locate, min_coverage
    )
    pool = Pool(area.columns, joined, path.name)
    measures, skipped = _measures(pool, drafts)
    population = _population(measures)
    variables = list(_variables(measures, population))
    if not variables:
        faults = [entry.about.fault for entry in pool.entries if entry.about.fault and not entry.about.role]
        if not faults:
            raise InputError(
                f"{path.name}: neither it nor a table has a column of numbers that vary. Add a table."
            )
    title = (paths[0] if paths else path).name.partition(".")[0].replace("_", " ").strip()
    settings = []
    if population and not _names_people(population.label) and re.fullmatch(PLAIN_WORDS, population.label):
        settings.append(Line("population_label", population.label, "CHECK: what the report calls it"))
    if area.shapes.geom_type.isin(["Point", "MultiPoint"]).any():
        weights = {"rule": "knn", "k": min(Weights().k, len(area.shapes) - 1)}
        settings.append(Line("weights", weights, "points have no borders, so the nearest are neighbours"))
    reference = population.reference if population else None
    return render_study(title, map_draft, drafts, reference, settings, variables, skipped)


def _slug(text: str, taken: Collection[str]) -> str:
    """A name of letters, digits and underscores that is not yet taken."""
    plain = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", plain).casefold()) or ["column"]
    name = stem = "_".join(words)
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name


def _measures(pool: Pool, drafts: list[Draft]) -> tuple[list[_Measure], list[str]]:
    """The usable columns and remarks on the others. Tables whose names would clash get `columns`."""
    by_label = {f"table {number}": draft for number, draft in enumerate(drafts, start=1)}
    uses = Counter(entry.name.casefold() for entry in pool.entries if entry.values is not None)
    entries = [entry for entry in pool.measures().values() if entry.table != MAP or not drafts]
    renamed = {
        entry.table
        for entry in entries
        if entry.table != MAP
        and (entry.about.declared or re.search(r"#\d+$", entry.name) or uses[entry.name.casefold()] > 1)
    }
    taken = {entry.name.casefold() for entry in pool.entries if entry.table not in renamed}
    margins = [entry for entry in entries if MARGIN_OF_ERROR.search(spaced_words(entry.about.labels))]
    measures = []
    skipped = [f"Margins of error: {some(entry.name for entry in margins)}."] if margins else []
    for entry in (entry for entry in entries if entry not in margins):
        if entry.values is None:
            skipped.append(entry.about.fault)
            continue
        present = entry.values[~np.isnan(entry.values)]
        covered = 1.0 if entry.table == MAP else by_label[entry.table].coverage
        if len(present) < FEWEST_PRESENT * covered * len(entry.values) or np.ptp(present) == 0:
            why = "is constant" if len(present) and np.ptp(present) == 0 else "is mostly missing"
            skipped.append(f"{entry.name} {why} ({len(present):,} values).")
            continue
        reference = entry.name
        label, unit = _label_and_unit(entry)
        if entry.table in renamed:
            draft = by_label[entry.table]
            taken.add(reference := _slug(_outer_levels(entry.name), taken))
            draft.columns[reference] = draft.slices.get(entry.name, entry.name)
        sliced = entry.table != MAP and isinstance(by_label[entry.table].slices.get(entry.name), dict)
        measures.append(_Measure(reference, label, entry, entry.values, unit, sliced))
    for draft in drafts:
        if draft.slices and not draft.columns:
            draft.columns.update(draft.slices)
    return measures, skipped


def _label_and_unit(entry: Entry) -> tuple[str, str]:
    """A header cell below a column's name describes it if long, and gives its unit if short."""
    levels = entry.name.split(LEVELS)
    cells = entry.about.labels.split("\n")
    last = cells[-1] if cells[-1] not in levels and levels[-1] in cells else ""
    if len(last) > LONGEST_UNIT and " " not in entry.name:
        return last, ""
    unit = last if len(last) <= LONGEST_UNIT and not last.isdigit() else ""
    return _outer_levels(entry.name), unit


def _outer_levels(name: str) -> str:
    """The top and bottom cells of a stacked header."""
    levels = name.split(LEVELS)
    return ": ".join(dict.fromkeys([levels[0], levels[-1]]))


def _names_people(label: str) -> bool:
    return any(map(POPULATION_WORDS.search, name_words(label)))


def _population(measures: list[_Measure]) -> _Measure | None:
    """The largest head count named like "population", else one that leads a table and others follow."""

    def counts_heads(measure: _Measure) -> bool:
        present = measure.values[~np.isnan(measure.values)]
        return bool(
            _are_counts(present) and len(present) >= FEWEST_PRESENT * fullest and present.sum() < MOST_PEOPLE
        )

    def followers(measure: _Measure) -> int:
        return sum(scales_with(other.values, measure.values) for other in measures if other is not measure)

    def is_rate(measure: _Measure) -> bool:
        return names_a_rate([measure.label]) or bool(name_words(measure.label) & PER_WORDS)

    fullest = max((np.count_nonzero(~np.isnan(measure.values)) for measure in measures), default=0)
    counts = [measure for measure in measures if counts_heads(measure) and not is_rate(measure)]
    named = [m for m in counts if _names_people(m.label)]
    leading = []
    for table in dict.fromkeys(measure.entry.table for measure in measures):
        first = [measure for measure in measures if measure.entry.table == table][:LEADING_COLUMNS]
        leading += [
            m for m in first if m in counts and np.nanmin(m.values) > 0 and not m.sliced and followers(m)
        ][:1]
    largest = max((np.nansum(measure.values) for measure in named or leading), default=0)
    return next((m for m in named or leading if np.nansum(m.values) >= NEARLY_ALL * largest), None)


def _variables(measures: list[_Measure], population: _Measure | None) -> Iterator[Line]:
    taken = set(RESERVED)
    others = [
        measure
        for measure in measures
        if population is None or not np.array_equal(measure.values, population.values, equal_nan=True)
    ]
    for measure in others or measures[:1]:
        spec = _recipe(measure, population if others else None)
        taken.add(name := _slug(_outer_levels(measure.reference), taken))
        if spec["label"] == name:
            del spec["label"]
        yield Line(name, spec)


def _recipe(measure: _Measure, population: _Measure | None) -> dict[str, Any]:
    """A column that only measures size becomes a rate: a count if it could be part of the population."""
    follows = population is not None and scales_with(measure.values, population.values)
    if population is None or not (follows or measure.entry.about.amount):
        unit = {"unit": measure.unit} if measure.unit else {}
        return {"value": measure.reference, **unit, "label": measure.label}
    per = population.reference
    if follows and _are_counts(measure.values) and not (measure.values > population.values).any():
        return {
            "count": measure.reference,
            "per": per,
            "scale": 100,
            "unit": "per 100",
            "label": measure.label,
        }
    label = f"{measure.label} ({measure.unit})" if measure.unit else measure.label
    if np.nansum(np.abs(measure.values)) < np.nansum(population.values):
        return {"value": measure.reference, "per": per, "scale": 1000, "unit": "per 1,000", "label": label}
    return {"value": measure.reference, "per": per, "unit": "per head", "label": label}


def _are_counts(values: Floats) -> bool:
    present = values[~np.isnan(values)]
    return bool((present >= 0).all() and (present % 1 == 0).all())
