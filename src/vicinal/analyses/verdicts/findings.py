"""The findings on which indicators cluster, and how firmly."""

from collections.abc import Iterator, Mapping

from vicinal.analyses.verdicts.phrases import Headline, VerdictRow, culprit_names, verdict_of
from vicinal.data.codes import Reason, Strength, Verdict
from vicinal.report.chapter import Context
from vicinal.report.content.cells import labels, sentences
from vicinal.report.document import Paragraph
from vicinal.report.results import Indicator, Results
from vicinal.report.wording import Wording


def caution(say: Wording, verdict: VerdictRow) -> str:
    """For page one: nothing if neighbours are clearly alike. A misled classic test casts no doubt."""
    if not verdict.is_tested:
        return say("caution.untested", reason=say.reason(verdict.reason))
    doubts = {
        "borderline": verdict.borderline,
        "fragile": verdict.fragile,
        "rules": verdict.fails_a_rule,
        "methods": not verdict.tests_agree and verdict.disagreement != "extreme_places",
    }
    doubt = next((say(f"caution.{key}") for key, applies in doubts.items() if applies), "")
    if verdict.verdict != Verdict.CLUSTERED:
        return sentences(say(f"caution.{verdict.verdict}"), doubt and say("caution.this", why=doubt))
    slight = say("caution.negligible") if verdict.strength == Strength.NEGLIGIBLE else ""
    return slight or (doubt and say("caution.clustered", why=doubt))


def pattern_finding(say: Wording, verdicts: Mapping[Indicator, Headline]) -> Paragraph:
    clustered, dispersed, plain = (
        [it for it, row in verdicts.items() if row.verdict == code]
        for code in (Verdict.CLUSTERED, Verdict.DISPERSED, Verdict.NO_EVIDENCE)
    )
    tested = len(clustered) + len(dispersed) + len(plain)
    if not tested:
        codes = {row.reason for row in verdicts.values()} or {Reason.SIZE_ONLY}
        reasons = say.listing(say.reason(code) for code in sorted(codes))
        return Paragraph(say("finding.untested_text", reason=reasons), say("finding.no_verdicts"))
    by_strength = {
        strength: [it for it in clustered if verdicts[it].strength == strength] for strength in Strength
    }
    strengths = [strength for strength, found in by_strength.items() if found]
    too_few = [it for it, row in verdicts.items() if row.reason == Reason.TOO_FEW_PERMUTATIONS]
    if not strengths:
        lead = say("finding.too_few_lead" if too_few else "finding.no_clusters")
    elif tested == 1:
        lead = say(f"finding.only_{strengths[0]}", indicator=labels(say, clustered))
    elif len(by_strength[strengths[0]]) == len(verdicts):
        lead = say(f"finding.all_{strengths[0]}")
    else:
        lead = say(f"finding.{strengths[0]}", count=len(by_strength[strengths[0]]), total=tested)
    text = sentences(
        say("finding.most_alike", indicators=labels(say, by_strength[strengths[0]]))
        if strengths and len(by_strength[strengths[0]]) < tested
        else "",
        say("finding.weaker", count=len(clustered) - len(by_strength[strengths[0]]))
        if len(strengths) > 1
        else "",
        say("finding.dispersed", indicators=labels(say, dispersed)) if dispersed else "",
        say("finding.no_evidence", indicators=labels(say, plain)) if plain else "",
        say("finding.too_few", indicators=labels(say, too_few)) if too_few else "",
    )
    return Paragraph(text, lead)


def firmness_finding(context: Context) -> Paragraph | None:
    results, say = context.results, context.say
    tested = [it for it in context.headline if verdict_of(results, it).is_tested]
    doubtful = [it for it in tested if verdict_of(results, it).is_doubtful]
    if not tested:
        return None
    text = sentences(*_doubts(results, say, tested, doubtful))
    if doubtful:
        return Paragraph(text, say("finding.doubtful", count=len(doubtful)))
    ruled = all(verdict_of(results, it).rules_tried for it in tested)
    firm = say("finding.firm_text" if ruled else "finding.firm_methods")
    return Paragraph(sentences(firm, text), say("finding.firm", count=len(tested)))


def _doubts(
    results: Results, say: Wording, tested: list[Indicator], doubtful: list[Indicator]
) -> Iterator[str]:
    """The clearest case of places that mislead the usual test, then the other kinds of doubt."""
    blamed = [it for it in tested if verdict_of(results, it).disagreement in ("extreme_places", "strength")]
    blamed.sort(key=lambda it: (verdict_of(results, it).disagreement, verdict_of(results, it).culprits))
    for indicator in blamed[:1]:
        key = f"finding.{verdict_of(results, indicator).disagreement}"
        yield say(key, indicator=labels(say, [indicator]), places=culprit_names(results, say, indicator))
    rest = [it for it in doubtful if it not in blamed[:1] or verdict_of(results, it).tests_agree]
    for key, applies in (
        ("close_call", lambda verdict: verdict.borderline),
        ("methods_differ", lambda verdict: not verdict.tests_agree),
        ("rules_differ", lambda verdict: verdict.fails_a_rule),
        ("few_changes", lambda verdict: verdict.fragile),
    ):
        found = [it for it in rest if applies(verdict_of(results, it))]
        rest = [it for it in rest if it not in found]
        if found:
            yield say(f"finding.{key}", indicators=labels(say, found))
