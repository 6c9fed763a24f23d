"""The findings on which indicators cluster, and how firmly."""

from collections.abc import Iterator

from vicinal.report.areas import Area
from vicinal.report.content import verdicts
from vicinal.report.content.cells import labels, sentences
from vicinal.report.document import Paragraph
from vicinal.report.results import Indicator, Results
from vicinal.report.wording import Wording


def _with_verdict(results: Results, code: str) -> list[Indicator]:
    return [it for it in results.headline if results.verdicts[it.name].verdict == code]


def pattern_finding(results: Results, say: Wording, area: Area) -> Paragraph:
    clustered, dispersed, plain = (
        _with_verdict(results, code) for code in (*verdicts.PATTERNS, "no_evidence")
    )
    tested = len(clustered) + len(dispersed) + len(plain)
    if not tested:
        codes = {results.verdicts[it.name].reason for it in results.headline} or {"size_only"}
        reasons = say.listing(say.reason(code) for code in sorted(codes))
        return Paragraph(say("finding.untested_text", reason=reasons), say("finding.no_verdicts"))
    by_strength = {
        strength: [it for it in clustered if results.verdicts[it.name].strength == strength]
        for strength in ("strong", "moderate", "weak", "negligible")
    }
    strengths = [strength for strength, found in by_strength.items() if found]
    too_few = [it for it in results.headline if results.verdicts[it.name].reason == "too_few_permutations"]
    if not strengths:
        lead = say("finding.too_few_lead" if too_few else "finding.no_clusters")
    elif tested == 1:
        lead = say(f"finding.only_{strengths[0]}", indicator=labels(say, clustered))
    elif len(by_strength[strengths[0]]) == len(results.headline):
        lead = say(f"finding.all_{strengths[0]}", count=tested)
    else:
        lead = say(f"finding.{strengths[0]}", count=len(by_strength[strengths[0]]), total=tested)
    text = sentences(
        say("finding.national") if area.region else "",
        say("finding.most_alike", indicators=labels(say, by_strength[strengths[0]])) if strengths else "",
        say("finding.weaker", count=len(clustered) - len(by_strength[strengths[0]]))
        if len(strengths) > 1
        else "",
        say("finding.dispersed", indicators=labels(say, dispersed)) if dispersed else "",
        say("finding.no_evidence", indicators=labels(say, plain)) if plain else "",
        say("finding.too_few", indicators=labels(say, too_few)) if too_few else "",
    )
    return Paragraph(text, lead)


def firmness_finding(results: Results, say: Wording) -> Paragraph | None:
    tested = [it for it in results.headline if verdicts.is_tested(results.verdicts[it.name])]
    doubtful = [it for it in tested if verdicts.is_doubtful(results.verdicts[it.name])]
    if not tested:
        return None
    text = sentences(*_doubts(results, say, tested, doubtful))
    if doubtful:
        return Paragraph(text, say("finding.doubtful", count=len(doubtful)))
    ruled = all(results.verdicts[it.name].rules_tried for it in tested)
    firm = say("finding.firm_text" if ruled else "finding.firm_methods")
    return Paragraph(sentences(firm, text), say("finding.firm", count=len(tested)))


def _doubts(
    results: Results, say: Wording, tested: list[Indicator], doubtful: list[Indicator]
) -> Iterator[str]:
    """The clearest case of places that mislead the usual test, then the other kinds of doubt."""
    blamed = [it for it in tested if results.verdicts[it.name].disagreement in ("extreme_places", "strength")]
    blamed.sort(key=lambda it: (results.verdicts[it.name].disagreement, results.verdicts[it.name].culprits))
    for indicator in blamed[:1]:
        key = f"finding.{results.verdicts[indicator.name].disagreement}"
        yield say(
            key, indicator=labels(say, [indicator]), places=verdicts.culprit_names(results, say, indicator)
        )
    rest = [it for it in doubtful if it not in blamed[:1] or results.verdicts[it.name].tests_agree]
    for key, applies in (
        ("close_call", lambda verdict: verdict.borderline),
        ("methods_differ", lambda verdict: not verdict.tests_agree),
        ("rules_differ", verdicts.fails_a_rule),
        ("few_changes", lambda verdict: verdict.fragile),
    ):
        found = [it for it in rest if applies(results.verdicts[it.name])]
        rest = [it for it in rest if it not in found]
        if found:
            yield say(f"finding.{key}", indicators=labels(say, found))
