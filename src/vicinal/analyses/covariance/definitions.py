"""Correlations that are no news."""

import re

from vicinal.data.names import spaced_words
from vicinal.report.headline import NEAR_DUPLICATE, spearman
from vicinal.report.results import Indicator, Results


def may_follow(results: Results, first: Indicator, second: Indicator) -> bool:
    """Whether their link could follow from how they are defined.

    They share a column or a word, are parts of a whole, are two shares (which may be so without the study
    saying it), or draw nearly the same map. Or one is divided by an amount, which the other may hold.
    """
    pair = {first.name, second.name}
    rows = results.tables["variables"].set_index("variable")
    columns = [set(re.findall(r"\w+", " ".join(rows.loc[it, ["column", "per"]]))) for it in pair]
    words = [set(re.findall(r"\w{4,}", spaced_words(f"{it.name} {it.label}"))) for it in (first, second)]
    people = "", results.study["population"]
    return bool(
        columns[0] & columns[1]
        or any(rows.at[it.name, "per"] not in people and not it.adjustment for it in (first, second))
        or words[0] & words[1]
        or any(pair <= set(parts) for parts in results.study["compositions"].values())
        or first.measure.unit == second.measure.unit == "%"
        or abs(spearman(results, first, second)) > NEAR_DUPLICATE
    )
