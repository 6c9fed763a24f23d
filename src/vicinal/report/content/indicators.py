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


def layer_map(context: Context, name: str, indicator: Indicator, area: Area) -> Figure:
    title = context.layers[name].title
    picture = area.map.picture(context.classes[name][indicator.position], f"{indicator.label}: {title}")
    return Figure(indicator.file_name(name), picture, title)


def _maps(context: Context, indicator: Indicator, area: Area) -> Iterator[Block]:
    names = [name for name, layer in context.layers.items() if layer.per_indicator]
    columns: list[list[Block]] = [[layer_map(context, name, indicator, area)] for name in names]
    for start in range(0, len(columns), MAPS_ACROSS):
        row = columns[start : start + MAPS_ACROSS]
        yield Beside(row + [[]] * (MAPS_ACROSS - len(row)))
