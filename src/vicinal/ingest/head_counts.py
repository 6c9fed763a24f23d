"""What a column's use shows of its numbers: a place has 2,033 people, not 2.033."""

from collections.abc import Sequence

import numpy as np

from vicinal.errors import InputError
from vicinal.ingest.pool import MAP, Entry, Pool
from vicinal.ingest.recipes import Recipe
from vicinal.ingest.sheets.thousands import THOUSAND
from vicinal.study.margins import margins_of

# A few cells may be wrong in any case.
NEARLY_ALL = 0.95


def settle_head_counts(pool: Pool, population: Entry | None, recipes: Sequence[Recipe]) -> None:
    """Reread the bases that a share proves to be grouped, and refuse head counts that stay in doubt.

    To count people is no proof in itself, since offices also publish populations in thousands.
    """
    heads = [] if population is None else [population]
    for recipe in recipes:
        spec, top, base = recipe.spec, recipe.top.column, recipe.base and recipe.base.column
        if spec.count:
            heads += recipe.top.columns
            margins = (it for it in margins_of(dict(spec)) if it.key != "standard_error")
            key = f"variables.{recipe.name}"
            heads += [pool.find(name, f"{key}.{it.key}") for it in margins for name in it.columns]
        if not (top and base):
            # Within a formula, nothing proves a reading.
            if spec.count or spec.scale == 100:
                heads += [entry for entry in recipe.totals if entry.about.thousandths == "all"]
            continue
        if not base.about.thousandths:
            continue
        is_share = spec.model == "share" or (spec.scale == 100 and spec.unit == "%")
        if (is_share or spec.scale == 100) and _fitting(top, base, 1) < 0.5:
            proved = base.about.thousandths == "all" and _fitting(top, base, THOUSAND) >= NEARLY_ALL
            if not (is_share and proved) or spec.per_margin:
                raise _in_doubt(base, pool.origin)
            base.values = np.round(np.asarray(base.values) * THOUSAND, 6)
            base.about = base.about._replace(thousandths="")
        heads += [base] if spec.count and base.about.thousandths == "all" else []
    for entry in heads:
        # A map has no `decimal` with which to confirm the numbers that it stores.
        if entry.about.thousandths == "all" or (entry.about.thousandths and entry.table != MAP):
            raise _in_doubt(entry, pool.origin)


def _fitting(top: Entry, base: Entry, factor: float) -> float:
    """The share of units whose `top` is within `factor` times their base, among those that have any."""
    parts, wholes = np.asarray(top.values), np.asarray(base.values)
    both = (parts > 0) & (wholes > 0)
    return float(np.mean(parts[both] <= factor * wholes[both])) if both.any() else 1


def _in_doubt(entry: Entry, origin: str) -> InputError:
    values = np.asarray(entry.values)
    small = values[np.argmax(values % 1 > 0)]
    if entry.table == MAP:
        remedy = "Store the column as whole numbers, or give it in a table."
    elif entry.about.thousandths == "all":
        remedy = "Set that table's `decimal` to '.' or ','."
    else:
        remedy = (
            "If a spreadsheet took its thousands for decimals, use the publisher's own file. If the "
            "fractions are right, set that table's `decimal`."
        )
    return InputError(
        f"{origin}: {entry.full_name!r} is used as a count or its base, but holds {small:g}, which may "
        f"stand for {small * THOUSAND:.0f}. {remedy}"
    )
