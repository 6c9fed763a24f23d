"""Writes the report: the national page, the PDF with its figures, and a page per region."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from vicinal.report.areas import Area, regions, whole_map
from vicinal.report.chapter import Chapter, Context, ordered
from vicinal.report.content.audit import audit
from vicinal.report.content.cells import MOST_ROWS
from vicinal.report.content.correlations import correlations
from vicinal.report.content.detectors import MOST_PRINTED_ROWS, unusual_places
from vicinal.report.content.indicators import IndicatorSection, unsteady_clusters
from vicinal.report.content.methods import methods
from vicinal.report.content.places import Places
from vicinal.report.content.summary import summary
from vicinal.report.document import Document, Paragraph, Section, figures_in
from vicinal.report.file_names import distinct, slug
from vicinal.report.layers import Layers
from vicinal.report.maps.outline import Outline
from vicinal.report.regional import RegionalLayers
from vicinal.report.render.html import Pages
from vicinal.report.render.payload import Payload
from vicinal.report.render.pdf import typeset
from vicinal.report.results import Results
from vicinal.report.wording import Wording, user_text

# The PDF and figures/ draw this many indicators at most; the page has them all.
MOST_PRINTED_INDICATORS = 16


@dataclass(frozen=True)
class Report:
    """Builds each section once, for all the forms that share it. `logo` is a PNG."""

    results: Results
    outline: Outline
    chapters: Sequence[type[Chapter]] = ()
    logo: bytes | None = None

    def write_pages(self, folder: Path) -> None:
        """report.html and regions/."""
        pages, payload = Pages(self.context, self.logo), Payload(self._layers, self._places, self.context)
        areas = list(regions(self.results, self.outline))
        paths = [f"regions/{name}.html" for name in distinct((slug(area.region) for area in areas), "-")]
        links = [(self._say.region(area.region), path) for area, path in zip(areas, paths, strict=True)]
        national = self.on_page()
        (folder / "regions").mkdir(parents=True, exist_ok=True)
        (folder / "report.html").write_text(
            pages.render(national, payload.packed(self._whole, self._layers), links), "utf-8"
        )
        for area, path in zip(areas, paths, strict=True):
            layers = RegionalLayers(self.results, self._say, self._layers, area)
            back = [(national.title, "../report.html")]
            page = pages.render(self.in_region(layers), payload.packed(area, layers), back)
            (folder / path).write_text(page, "utf-8")

    def write_print(self, folder: Path) -> None:
        """report.pdf and figures/."""
        document = self.in_print()
        (folder / "figures").mkdir(parents=True, exist_ok=True)
        for section in (document.summary, *document.indicators, *document.sections):
            for figure in figures_in(section.blocks):
                (folder / "figures" / f"{figure.name}.svg").write_text(figure.svg, "utf-8")
        (folder / "report.pdf").write_bytes(typeset(document, self._say, self.logo))

    def on_page(self) -> Document:
        return replace(
            self._national,
            indicators=[section.on_page() for section in self._indicators],
            sections=self._sections(in_print=False),
        )

    def in_print(self) -> Document:
        results, document = self.results, self._national
        chosen = list(results.indicators.values())
        if len(chosen) > MOST_PRINTED_INDICATORS:
            chosen = results.headline[:MOST_PRINTED_INDICATORS]
            note = Paragraph(
                self._say("pdf.capped", shown=len(chosen), total=len(results.indicators)), note=True
            )
            document = replace(
                document, summary=replace(document.summary, blocks=[*document.summary.blocks, note])
            )
        return replace(
            document,
            indicators=[self._indicators[indicator.position].in_print(self._whole) for indicator in chosen],
            sections=self._sections(in_print=True),
        )

    def in_region(self, layers: RegionalLayers) -> Document:
        return replace(
            self._opening(layers.area),
            indicators=[replace(section, layers=layers).in_region() for section in self._indicators],
            sections=[
                unusual_places(layers, self._places, layers.area),
                *self._own(layers.area),
                self._methods,
            ],
        )

    def _opening(self, area: Area) -> Document:
        study, say = self.results.study, self._say
        title = say.given(study["title"], "document.title")
        facts = [
            title if area.region else "",
            say("document.places", count=len(area.units)),
            say("document.indicators", count=len(self.results.indicators)),
            say("document.date", date=user_text(study["data_date"])) if study["data_date"] else "",
        ]
        return Document(
            say.language,
            say.region(area.region) or title,
            " · ".join(filter(None, facts)),
            user_text(study["organisation"] or ""),
            summary(self._layers, self._places, area, self.context),
        )

    def _sections(self, in_print: bool) -> list[Section]:
        return [
            unusual_places(self._layers, self._places, self._whole, in_print),
            self._correlations,
            *self._own(self._whole),
            audit(self.results, self._say, MOST_PRINTED_ROWS if in_print else MOST_ROWS),
            self._methods,
        ]

    def _own(self, area: Area) -> list[Section]:
        return ordered(*(chapter.sections(area) for chapter in self.context.covering(area)))

    @cached_property
    def context(self) -> Context:
        return Context(self.results, self.chapters)

    @cached_property
    def _say(self) -> Wording:
        return self.context.say

    @cached_property
    def _layers(self) -> Layers:
        return Layers(self.results, self._say)

    @cached_property
    def _places(self) -> Places:
        return Places(self.results, self._say)

    @cached_property
    def _whole(self) -> Area:
        return whole_map(self.results, self.outline)

    @cached_property
    def _national(self) -> Document:
        return self._opening(self._whole)

    @cached_property
    def _indicators(self) -> list[IndicatorSection]:
        unsteady = unsteady_clusters(self.results)
        return [
            IndicatorSection(self._layers, it, unsteady[name]) for name, it in self.results.indicators.items()
        ]

    @cached_property
    def _correlations(self) -> Section:
        return correlations(self.results, self._say)

    @cached_property
    def _methods(self) -> Section:
        return methods(self.results, self._say)
