"""Judge a delivery as a run would, in this process, and publish nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from vicinal.analyses.registry import load_study
from vicinal.analyses.suspects.findings import findings, probable_errors
from vicinal.data.thresholds import PROBABLE_ERROR
from vicinal.driver.previews import locating, pinned
from vicinal.driver.validation.evidence import Row, finding_lines
from vicinal.driver.validation.repairs import Repairs
from vicinal.driver.validation.sheet import unapplied, write_sheet
from vicinal.errors import InputError
from vicinal.ingest.check import read_study, review_lines
from vicinal.ingest.review.lines import Line, Review, read_review
from vicinal.ingest.sources.gather import awaits_review, public_study
from vicinal.pipeline.plan import check_claim
from vicinal.pipeline.suspects import suspects_of
from vicinal.pipeline.wiring import checked_registry
from vicinal.release.figures import Figures
from vicinal.release.folders import OutputFolder
from vicinal.study.sources import Source
from vicinal.weights.ground import ground_points
from vicinal.weights.nearest import nearest

WORKBOOK = "suspects.xlsx"
LISTED = 10
NEIGHBOURS = 8


@dataclass(frozen=True)
class Validation:
    text: str
    is_clear: bool
    """Whether no probable error is open."""


def validate(study_file: Path, outdir: OutputFolder, plugins: Sequence[Path] = ()) -> Validation:
    study, workbook = load_study(study_file, checked_registry(plugins)), outdir.root / WORKBOOK
    check_claim(outdir, study_file, lambda: study, study_file.parent, adopt=False)
    named, is_awaited = study.reviewed, awaits_review(study, study_file.parent)
    study = study.model_copy(update={"reviewed": None}) if is_awaited else study
    with locating(study_file.parent) as locate:
        area, _, formed = read_study(study, partial(pinned, locate), study_file.name)
        file = pinned(locate, Source(source=study.reviewed)) if study.reviewed else None
        is_in_place = bool(file and workbook.exists() and workbook.samefile(file[0]))
        reviewed = read_review(*file).lines if file and not is_in_place else []
    previous, points = outdir.last_whole(), ground_points(area.shapes.geometry)
    suspects = suspects_of(formed.dataset, points, formed.broken, public_study(study), previous)
    undecided = suspects[suspects["decision"] == ""]
    near, _ = nearest(points.to_numpy(), min(NEIGHBOURS, len(points) - 1))
    repairs = Repairs(formed.ledger, Figures.stored(previous) if previous else None, near)
    found = list(finding_lines(findings(undecided, len(undecided)), formed, repairs))
    # Read last, since it may have been saved meanwhile.
    old = _read_workbook(workbook, file[1] if file and is_in_place else str(workbook.absolute()))
    copy = write_sheet(workbook, found, old, reviewed, {line.where: why for line, why in formed.lapsed})
    lines = [
        f"Compared with release {previous.id}."
        if previous
        else f"No release in {outdir.root} to compare with.",
        *(review_lines(formed) if file else ()),
        *_listing(found),
        f"Workbook: {workbook}" + (f" (the one that it replaces is kept as {copy})" if copy else ""),
        *_advice([] if is_in_place else unapplied(old, reviewed), named, is_awaited and bool(found)),
    ]
    return Validation("\n".join(lines), probable_errors(suspects).empty)


def _read_workbook(path: Path, label: str) -> Review | None:
    try:
        return read_review(path, label) if path.exists() else None
    except InputError as error:
        raise InputError(
            f"{error}\nIt may hold decisions, so it is left as it is. Mend it, or move it away."
        ) from None


def _listing(found: list[list[Row]]) -> Iterator[str]:
    probable = sum(float(lines[0]["probability"] or 0) >= PROBABLE_ERROR for lines in found)
    yield f"Open suspects: {len(found):,}, of which {probable:,} at probability {PROBABLE_ERROR} or more"
    for line, *_ in found[:LISTED]:
        place = " ".join(str(line[it]) for it in ("id", "name", "period") if line[it])
        yield f"  {line['probability']:.2f}  {place}, {line['variable']}: {line['evidence']}"
    if len(found) > LISTED:
        yield f"  and {len(found) - LISTED:,} more"


def _advice(waiting: list[Line], named: str | None, is_awaited: bool) -> Iterator[str]:
    remedy = f"Save it as {named}." if named else "Name it under `reviewed` in the study."
    if waiting:
        yield f"Decisions in the workbook that are not applied yet: {len(waiting):,}. {remedy}"
    elif is_awaited:
        yield f"Fill in its `decision` column. {remedy}"
