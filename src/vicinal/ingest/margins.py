"""The standard errors of the columns for which a study declares any."""

from collections.abc import Sequence

import numpy as np

from vicinal.data.margins import errors_per_margin
from vicinal.errors import InputError, some
from vicinal.frames import Floats
from vicinal.ingest.join.joined import margin_key
from vicinal.ingest.join.margins import decoded, half_widths
from vicinal.ingest.pool import MAP, Entry, Pool
from vicinal.ingest.recipes import Recipe
from vicinal.study.margins import Margin, margins_of


def column_errors(pool: Pool, recipes: Sequence[Recipe], confidence: float) -> dict[Entry, Floats]:
    """A column's margin, declared on any variable, holds wherever the column is used."""
    errors: dict[Entry, Floats] = {}
    declared: dict[Entry, list[Entry]] = {}
    for recipe in recipes:
        for margin in margins_of(dict(recipe.spec)):
            place = f"variables.{recipe.name}.{margin.key}"
            estimate = _estimate(pool, recipe, margin, place)
            columns = [pool.find(name, place) for name in margin.columns]
            if declared.setdefault(estimate, columns) != columns:
                raise InputError(
                    f"{pool.origin}: `{place}` gives {estimate.name!r} another margin than "
                    f"{some(it.name for it in declared[estimate])}, which it has already. Keep one."
                )
            if users := [it.name for it in recipes if set(columns) & set(it.sources)]:
                raise InputError(
                    f"{pool.origin}: `{place}` takes {some(it.name for it in columns)} for margins, which "
                    f"cannot also form the variable {some(users)}. Remove one of the two."
                )
            span = 1 if margin.key == "standard_error" else errors_per_margin(confidence)
            errors[estimate] = _widths(pool, estimate, columns, place) / span
    return errors


def _estimate(pool: Pool, recipe: Recipe, margin: Margin, place: str) -> Entry:
    term = recipe.base if recipe.base and margin.key == "per_margin" else recipe.top
    if not term.column and not isinstance(getattr(recipe.spec, margin.key), dict):
        key = "margin" if margin.key == "bounds" else margin.key
        raise InputError(
            f"{pool.origin}: `{place}` is for one column, and {term.text!r} is none. Give each column its "
            f"own, as in `{key}: {{men: men_margin, women: women_margin}}`."
        )
    if (entry := pool.find(margin.estimate, place)) not in recipe.sources:
        raise InputError(
            f"{pool.origin}: `{place}` names {margin.estimate!r}, which the variable does not use. Its "
            f"columns are {some(it.name for it in recipe.sources)}."
        )
    return entry


def _widths(pool: Pool, estimate: Entry, columns: list[Entry], place: str) -> Floats:
    first, names = columns[0], [it.name for it in columns]
    if all(it.table == MAP for it in columns):
        rows = np.arange(len(pool.ids)) % len(pool.units)
        given = [decoded(pool.map_cells[it.name], rows, np.asarray(it.values)) for it in columns]
        widths = half_widths(given, names, pool.ids, f"{pool.origin}, the boundaries")
    else:
        key = margin_key(estimate.name if estimate.margins is first.margins else "", names)
        if first.margins is None or key not in first.margins:
            raise InputError(
                f"{pool.origin}: it is unclear how {some(it.full_name for it in columns)} (`{place}`) "
                f"belong to {estimate.full_name!r}. Name them all under one table's `columns`."
            )
        widths = first.margins[key].to_numpy()
    # Margins from elsewhere do not follow the estimate's crosswalk.
    return widths if estimate.margins is first.margins else np.where(estimate.combined, np.nan, widths)
