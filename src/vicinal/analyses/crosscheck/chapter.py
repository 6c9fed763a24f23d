"""What the report says of the recomputation."""

from vicinal.report.areas import Area
from vicinal.report.chapter import Chapter, Parts
from vicinal.report.document import Block, Heading


class CrosscheckChapter(Chapter):
    def audit(self, area: Area) -> Parts[Block | str]:
        checks, say = self.results.tables["crosscheck"], self.say
        if len(checks):
            peers = say.listing(sorted(checks["peer"].unique()))
            yield 60, Heading(say("audit.crosscheck"))
            yield 60, say("audit.recomputed", agreeing=checks["agrees"].sum(), total=len(checks), peers=peers)
