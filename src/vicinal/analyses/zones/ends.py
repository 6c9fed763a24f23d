"""The places at one end of an indicator, where no zone tells of it."""

from collections.abc import Iterator

import numpy as np

from vicinal.analyses.suspects.findings import probable_errors
from vicinal.data.codes import Side
from vicinal.frames import Flags
from vicinal.report.areas import Area
from vicinal.report.content.cells import own_value
from vicinal.report.document import Paragraph
from vicinal.report.maps.small import Landmark
from vicinal.report.results import Indicator, Results
from vicinal.report.wording import Wording

NAMED = 2


def doubtful(results: Results) -> Flags:
    """(indicators, units): probable errors, and values of a few cases."""
    errors, found = probable_errors(results.current("suspects")), results.few_cases().copy()
    indicators, units = results.cells(errors)
    of_cell, of_row = (units >= 0) & (indicators >= 0), (units >= 0) & errors["variable"].eq("")
    found[indicators[of_cell], units[of_cell]] = found[:, units[of_row]] = True
    return found


def end(
    results: Results,
    say: Wording,
    indicator: Indicator,
    area: Area,
    side: Side,
    has_zone: bool,
    passed_over: Flags,
) -> Iterator[Paragraph | Landmark]:
    """Where a more extreme value is passed over, the others are not called highest.

    After a zone, only places that alone are the highest, or the lowest, add anything.
    """
    values = results.values[indicator.position] * (1 if side == Side.HIGH else -1)
    known = area.units[np.isfinite(values[area.units])]
    units = known[~passed_over[indicator.position, known]]
    if len(np.unique(values[units])) < 2:
        return
    units = units[np.argsort(-values[units], kind="stable")]
    best, tied = values[units[0]], np.count_nonzero(values[units] == values[units[0]])
    if best < np.median(values[known]):
        return
    # The runner-up is named if it lies on this side, and shares its value with no other place.
    named = units[:tied].tolist()
    if tied == 1 and values[units[1]] > np.median(values[known]) and len(set(values[units[1:3]])) == 2:
        named.append(units[1])
    is_extreme = np.count_nonzero(values[known] >= values[named[-1]]) == len(named)
    if has_zone and (tied > NAMED or not is_extreme):
        return
    lead = say(f"zones.{side}" + "est" * bool(is_extreme)).capitalize()
    if tied > NAMED:
        value = say.quantity(results.values[indicator.position, units[0]], indicator.measure)
        yield Paragraph(say("zones.tied", count=tied, value=value), lead)
        return
    places = (f"{results.names[it]} ({own_value(results, say, indicator, it)})" for it in named)
    yield Paragraph(say("zones.end", places=say.listing(places)), lead)
    yield Landmark(named[0])
