"""The section on one indicator."""

from collections.abc import Iterator

from vicinal.report.areas import Area
from vicinal.report.chapter import Context, at, composed
from vicinal.report.content.regional import no_data
from vicinal.report.document import Beside, Block, Figure, Section
from vicinal.report.results import Indicator

MAPS = 40
MAPS_ACROSS = 2


def indicator_section(context: Context, indicator: Indicator, area: Area) -> Section:
    """On the page, its maps are the explorer's."""
    key, results = indicator.file_name("section"), context.results
    if area.lacks(results.values[indicator.position]):
        return Section(key, indicator.label, [*no_data(context, [indicator])])
    blocks = composed(
        *(chapter.indicator(indicator, area) for chapter in context.covering(area)),
        [context.say("indicator.size")] if indicator.size_only and not area.region else [],
        at(MAPS, *_maps(context, indicator, area)) if area.in_print else [],
    )
    return Section(key, indicator.label, blocks)


def _maps(context: Context, indicator: Indicator, area: Area) -> Iterator[Block]:
    columns: list[list[Block]] = []
    for name, layer in context.layers.items():
        if layer.per_indicator:
            classes = context.classes[name][indicator.position]
            picture = area.map.picture(classes, f"{indicator.label}: {layer.title}")
            columns.append([Figure(indicator.file_name(name), picture, layer.title)])
    for start in range(0, len(columns), MAPS_ACROSS):
        row = columns[start : start + MAPS_ACROSS]
        yield Beside(row + [[]] * (MAPS_ACROSS - len(row)))
