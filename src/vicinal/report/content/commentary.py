"""Sets the authors' commentary into the sections that it is about."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from vicinal.data.sections import SECTIONS
from vicinal.report.areas import Area
from vicinal.report.chapter import Context
from vicinal.report.content.cells import labels
from vicinal.report.document import Block, Commentary, Document, Heading, Items, Paragraph, Prose, Section
from vicinal.report.markdown import prose
from vicinal.report.results import Indicator


@dataclass(frozen=True)
class Comments:
    context: Context

    @cached_property
    def _texts(self) -> Mapping[str, list[Prose | Items]]:
        given = self.context.results.provenance.get("commentary", {})
        return {subject: blocks for subject, text in given.items() if (blocks := prose(text))}

    def added(self, document: Document, indicators: list[Indicator], area: Area) -> Document:
        """`indicators` are those of the document's sections."""
        own = [
            _with(section, 0, self._about(it))
            for section, it in zip(document.indicators, indicators, strict=True)
        ]
        summary, *others = self._on_sections(document.summary, document.sections, area)
        return replace(document, summary=summary, indicators=own, sections=others)

    def _on_sections(self, summary: Section, others: list[Section], area: Area) -> list[Section]:
        """Page one first. A region gets only what is said of indicators and methods."""
        say, sections = self.context.say, [summary, *others]
        subjects = [
            it
            for it in SECTIONS
            if it in self._texts
            and it not in self.context.results.indicators
            and (it == "methods" or not area.region)
        ]
        notes = [block for indicator in self.context.headline for block in self._about(indicator)]
        for subject in subjects:
            block = Commentary(say("commentary.title"), self._texts[subject])
            at = next((at for at, it in enumerate(sections) if it.key.startswith(SECTIONS[subject])), None)
            if at is None:
                # This run has no such section, and the authors' words are never dropped.
                notes.append(block)
            else:
                sections[at] = _with(sections[at], _alerts(summary) if at == 0 else 0, [block])
        # The notes follow the maps of the main indicators, which end at the second heading.
        blocks = sections[0].blocks
        headings = [at for at, block in enumerate(blocks) if isinstance(block, Heading)]
        return [_with(sections[0], headings[1] if headings[1:] else len(blocks), notes), *sections[1:]]

    def _about(self, indicator: Indicator) -> list[Block]:
        if indicator.name not in self._texts:
            return []
        say = self.context.say
        title = say("commentary.about", indicator=labels(say, [indicator]))
        return [Commentary(title, self._texts[indicator.name])]


def _alerts(summary: Section) -> int:
    """How many paragraphs open page one. Doubts about the data come before anyone's reading of them."""
    return next((at for at, block in enumerate(summary.blocks) if not isinstance(block, Paragraph)), 0)


def _with(section: Section, at: int, blocks: list[Block]) -> Section:
    return replace(section, blocks=[*section.blocks[:at], *blocks, *section.blocks[at:]])
