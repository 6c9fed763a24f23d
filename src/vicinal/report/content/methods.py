"""The methods section, written from the settings that the run really used."""

from collections.abc import Iterator, Mapping
from typing import Any

from vicinal.report.chapter import Context, composed
from vicinal.report.content.cells import columns, number_cell, sentences
from vicinal.report.document import Block, Cell, Heading, Paragraph, Points, Section, Table
from vicinal.report.results import Results
from vicinal.report.wording import Wording, user_text

# The priority of the paragraph on neighbours, which chapters may continue.
NEIGHBOURS = 100
DETECTED = ("format", "member", "sheet", "layer", "encoding", "crs")


def methods(context: Context) -> Section:
    results, say = context.results, context.say
    blocks = composed(
        [(NEIGHBOURS, Paragraph(sentences(*_neighbours(results, say)), say("methods.neighbours")))],
        *(chapter.methods() for chapter in context.chapters),
    )
    blocks.append(Paragraph(say("methods.limits_text"), say("methods.limits")))
    if works := sorted({_cited(say, work) for chapter in context.chapters for work in chapter.references()}):
        blocks += [Heading(say("methods.references")), Points([Paragraph(work, note=True) for work in works])]
    blocks += [Heading(say("methods.provenance")), *_provenance(results, say)]
    return Section("methods", say("section.methods"), blocks)


def _cited(say: Wording, work: str) -> str:
    """A work may end in the key of a message on what it is cited for."""
    for key, text in say.group("cited").items():
        work = work.replace(f"{{{key}}}", text)
    return work


def _read_as(say: Wording, detected: Mapping[str, Any]) -> str:
    words = say.group("read_as")
    found = ((key, user_text(detected[key])) for key in DETECTED if detected.get(key))
    return ", ".join(words.get(text, text) if key in ("format", "crs") else text for key, text in found)


def _neighbours(results: Results, say: Wording) -> Iterator[str]:
    weights = results.study["weights"]
    yield say(f"weights.{weights['rule']}", k=weights["k"], distance=weights["distance_m"] or 0)
    if weights["rule"] in ("queen", "rook"):
        gap = weights["tolerance_m"]
        yield say("weights.default_tolerance") if gap is None else say("weights.tolerance", gap=gap)
    added, removed = len(weights["links"]["add"]), len(weights["links"]["remove"])
    if added or removed:
        yield say("weights.links", added=added, removed=removed)
    yield say(f"weights.{weights['style']}")
    yield say("weights.dropped")


def _provenance(results: Results, say: Wording) -> list[Block]:
    provenance = results.provenance
    rows = [
        [
            Cell(user_text(source["label"])),
            Cell(_read_as(say, source["detected"])),
            number_cell(say, source["bytes"]),
            Cell(source["sha256"][:16] + "…"),
        ]
        for source in provenance["inputs"]
    ]
    versions = ", ".join(f"{name} {version}" for name, version in provenance["versions"].items())
    return [
        Paragraph(
            say("methods.release", fingerprint=provenance["fingerprint"][:8], seed=str(provenance["seed"]))
        ),
        Table(columns(say, "file", "read_as", "#bytes", "sha256"), rows),
        Paragraph(
            sentences(say("methods.versions", versions=versions), say("methods.translation")), note=True
        ),
    ]
