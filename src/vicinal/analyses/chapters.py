"""The chapters of one report, with what is said of plugins and of analyses that could not apply."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from vicinal.analyses.declaration import Analysis, resolved
from vicinal.analyses.registry import Registry
from vicinal.report.areas import Area
from vicinal.report.chapter import FILLER, Chapter
from vicinal.report.document import Block, Paragraph, Section
from vicinal.report.wording import user_text


class Remarks(Chapter):
    without_chapter: ClassVar[Sequence[Analysis]] = ()
    """Plugins whose section only points to their tables."""

    def coverage(self, area: Area) -> Iterator[str]:
        for name, reason in self.results.provenance.get("skipped", {}).items():
            yield self.say("plugin.skipped", name=name, reason=self.say.reason(user_text(reason).rstrip(".")))

    def sections(self, area: Area) -> Iterator[Section]:
        for analysis in self.without_chapter:
            blocks: list[Block] = [
                Paragraph(f"{table.meaning} {self.say('plugin.table', name=table.name)}".strip())
                for table in analysis.tables
            ]
            yield Section(f"plugin-{analysis.name}", analysis.name.replace("_", " ").capitalize(), blocks)

    def methods(self) -> Iterator[tuple[int, Paragraph]]:
        for name, plugin in self.results.provenance.get("plugins", {}).items():
            text = self.say(
                "plugin.source", name=name, source=user_text(plugin["source"]), hash=plugin["hash"]
            )
            yield FILLER, Paragraph(text)


def report_chapters(registry: Registry, provenance: Mapping[str, Any]) -> list[type[Chapter]]:
    """An analysis that could not apply has none: its empty tables would read as "nothing found"."""
    applied = [
        analysis
        for analysis in registry.of(provenance.get("study", {}))
        if analysis.name not in provenance["skipped"]
    ]
    bare = [analysis for analysis in applied if registry.plugin(analysis.name) and not analysis.chapter]
    remarks = type("Remarks", (Remarks,), {"without_chapter": bare, "messages": {}})
    return [*(resolved(analysis.chapter) for analysis in applied if analysis.chapter), remarks]
