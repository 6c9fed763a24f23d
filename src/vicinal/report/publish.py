"""Writes the report: the national page, the PDF with its figures, and a page per region."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from vicinal.report.areas import Area, regions, whole_map
from vicinal.report.chapter import Chapter, Context, ordered
from vicinal.report.content.audit import audit
from vicinal.report.content.commentary import Comments
from vicinal.report.content.indicators import indicator_section
from vicinal.report.content.methods import methods
from vicinal.report.content.summary import summary
from vicinal.report.document import Document, Paragraph, Section
from vicinal.report.file_names import distinct, slug
from vicinal.report.maps.outline import Outline
from vicinal.report.render.html import Pages
from vicinal.report.render.payload import Payload
from vicinal.report.render.pdf import typeset
from vicinal.report.results import Indicator, Results
from vicinal.report.wording import user_text

# The PDF and figures/ draw this many indicators at most; the page has them all.
MOST_PRINTED_INDICATORS = 16


@dataclass(frozen=True)
class Report:
    """`logo` is a PNG."""

    results: Results
    outline: Outline
    chapters: Sequence[type[Chapter]]
    logo: bytes | None = None

    @cached_property
    def context(self) -> Context:
        return Context(self.results, self.chapters)

    def write_pages(self, folder: Path) -> None:
        """report.html and regions/."""
        pages, payload = Pages(self.context, self.logo), Payload(self.context)
        areas = list(regions(self.results, self.outline))
        paths = [f"regions/{name}.html" for name in distinct((slug(area.region) for area in areas), "-")]
        named = [(self.context.say.region(it.region), path) for it, path in zip(areas, paths, strict=True)]
        links = sorted(named, key=lambda link: slug(link[0]))
        (folder / "regions").mkdir(parents=True, exist_ok=True)
        for area, path in zip([self._whole, *areas], ["report.html", *paths], strict=True):
            document = self.on_page(area)
            page = pages.render(area, document, payload.packed(area, document), [] if area.region else links)
            with (folder / path).open("w", encoding="utf-8") as file:
                file.writelines(page)

    def write_print(self, folder: Path) -> None:
        """report.pdf and figures/."""
        document = self.in_print()
        (folder / "figures").mkdir(parents=True, exist_ok=True)
        for figure in document.figures:
            (folder / "figures" / f"{figure.name}.svg").write_text(figure.svg, "utf-8")
        (folder / "report.pdf").write_bytes(typeset(document, self.context.say, self.logo))

    def on_page(self, area: Area | None = None) -> Document:
        return self._document(area or self._whole, list(self.results.indicators.values()))

    def in_print(self) -> Document:
        area, everything = replace(self._whole, in_print=True), list(self.results.indicators.values())
        if len(everything) <= MOST_PRINTED_INDICATORS:
            return self._document(area, everything)
        chosen = self.context.headline[:MOST_PRINTED_INDICATORS]
        document = self._document(area, chosen)
        note = self.context.say("pdf.capped", shown=len(chosen), total=len(everything))
        document.summary.blocks.append(Paragraph(note, note=True))
        return document

    def _document(self, area: Area, indicators: list[Indicator]) -> Document:
        context, study, say = self.context, self.results.study, self.context.say
        facts = [
            self._title if area.region else "",
            say("document.places", count=len(area.units)),
            say("document.indicators", count=len(self.results.indicators)),
            self._dates,
        ]
        sections = ordered(*(chapter.sections(area) for chapter in context.covering(area)))
        document = Document(
            say.language,
            say.region(area.region) or self._title,
            " · ".join(filter(None, facts)),
            user_text(study["organisation"] or ""),
            summary(context, area),
            [indicator_section(context, indicator, area) for indicator in indicators],
            [*sections, *([] if area.region else [audit(context, area)]), self._methods],
            workbook="" if area.region else say("workbook.link"),
        )
        return self._comments.added(document, indicators, area)

    @cached_property
    def _comments(self) -> Comments:
        return Comments(self.context)

    @cached_property
    def _dates(self) -> str:
        say, periods, date = self.context.say, self.results.periods, self.results.data_date
        if self.context.timeline.has_past:
            return say("time.span", first=periods[0], last=periods[-1])
        return say("document.date", date=say.date(date)) if date else ""

    @cached_property
    def _title(self) -> str:
        return self.context.say.given(self.results.study["title"], "document.title")

    @cached_property
    def _whole(self) -> Area:
        return whole_map(self.results, self.outline)

    @cached_property
    def _methods(self) -> Section:
        return methods(self.context)
