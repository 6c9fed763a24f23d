"""Propose a whole study from a map and its tables."""

from collections.abc import Callable, Sequence
from pathlib import Path

from vicinal.errors import InputError
from vicinal.ingest.pool import Pool
from vicinal.ingest.propose.draft import Line, render_study
from vicinal.ingest.propose.joins import propose_joins
from vicinal.ingest.propose.measures import find_measures
from vicinal.ingest.propose.variables import propose_variables
from vicinal.ingest.timeline import line_up
from vicinal.study.weights import Weights


def propose_study(
    boundaries: str | Path,
    tables: Sequence[str | Path],
    locate: Callable[[str], Path] = Path,
    min_coverage: float | None = None,
) -> str:
    """The text of `vicinal init`: a commented study that runs as it is.

    Sources are printed as given. `locate` gives the local path of each.
    """
    path, paths = locate(str(boundaries)), [locate(str(table)) for table in tables]
    area, map_draft, drafts, joined = propose_joins(
        str(boundaries), list(map(str, tables)), locate, min_coverage
    )
    pool = Pool(area.columns, line_up(joined), path.name)
    measures, skipped = find_measures(pool, drafts)
    proposal = propose_variables(measures)
    if not proposal.variables:
        faults = [entry.about.fault for entry in pool.entries if entry.about.fault and not entry.about.role]
        if not faults:
            raise InputError(
                f"{path.name}: neither it nor a table has a column of numbers that vary. Add a table."
            )
    title = (paths[0] if paths else path).name.partition(".")[0].replace("_", " ").strip()
    settings = proposal.settings
    if area.shapes.geom_type.isin(["Point", "MultiPoint"]).any():
        weights = {"rule": "knn", "k": min(Weights().k, len(area.shapes) - 1)}
        settings.append(Line("weights", weights, "points have no borders, so the nearest are neighbours"))
    return render_study(title, map_draft, drafts, settings, proposal.variables, skipped + proposal.skipped)
