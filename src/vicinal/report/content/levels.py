"""Where each main indicator is high and low: a small map, and what the chapters say under it."""

from collections.abc import Iterator

import numpy as np

from vicinal.report.areas import Area
from vicinal.report.chapter import Context, composed, ranked
from vicinal.report.document import Beside, Block, Figure
from vicinal.report.maps.small import Landmark
from vicinal.report.results import Indicator

ACROSS = 3


def levels(context: Context, area: Area) -> Iterator[Block]:
    """An indicator without a value in the area is left out. If all are, the next ones stand in."""
    known = [np.isfinite(row[area.units]).any() for row in context.results.values]
    main, others = (
        [it for it in listed if known[it.position]] for listed in (context.main, context.headline)
    )
    cards = [_card(context, it, area) for it in main or others[: len(context.main)]]
    if len(cards) == 1:
        [[figure, *text]] = cards
        yield Beside([[figure], text], shares=(2, 3))
        return
    across = min(len(cards), ACROSS)
    for start in range(0, len(cards), ACROSS):
        row = cards[start : start + ACROSS]
        yield Beside(row + [[]] * (across - len(row)), shares=(1,) * across)


def _card(context: Context, indicator: Indicator, area: Area) -> list[Block]:
    chapters = context.covering(area)
    parts: list[tuple[int, Block | str | Landmark]] = ranked(*(it.levels(indicator, area) for it in chapters))
    landmarks = [it for _, it in parts if isinstance(it, Landmark)]
    text = composed([(priority, it) for priority, it in parts if not isinstance(it, Landmark)])
    return [_map(context, indicator, area, landmarks), *text]


def _map(context: Context, indicator: Indicator, area: Area, landmarks: list[Landmark]) -> Figure:
    results, say = context.results, context.say
    classes = area.classes(context.classes["values"][indicator.position])
    values = results.values[indicator.position, area.drawn]
    if area.region:
        classes = area.value_classes(
            say, context.layers["values"].shown[indicator.position, area.drawn], indicator.measure
        )
    # A region's legend runs from its own least value to its greatest.
    used = np.unique(classes.codes[classes.codes < len(classes.colours)])
    ends = [*(values[classes.codes == code].min() for code in used), np.nanmax(values[area.inside])]
    ticks = [say.quantity(it, indicator.measure.in_cells) for it in ends]
    drawn = [
        (
            results.names[it.place],
            Landmark(
                int(np.searchsorted(area.drawn, it.place)),
                None if it.zone is None else np.searchsorted(area.drawn, it.zone),
            ),
        )
        for it in landmarks
    ]
    title = indicator.title
    if unit := indicator.measure.long_unit:
        title += f" ({unit})"
    picture = area.small_map.of_values(classes, ticks, title, drawn)
    return Figure(indicator.file_name("summary"), picture, title)
