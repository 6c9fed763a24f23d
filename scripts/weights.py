from typing import TYPE_CHECKING

from vicinal.ingest.codes import as_texts, match_codes
from vicinal.pipeline.job import running
from vicinal.pipeline.neighbours import save_adjacencies
from vicinal.weights.gal import write_gal
from vicinal.weights.rules import build_adjacency, other_rules

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    spec, boundaries = job.settings["spec"], job.folder("boundaries")
    geometry, points = boundaries.shapes().geometry, boundaries.frame("points")
    rule = {key: spec[key] for key in ("rule", "tolerance_m", "k")} | spec["links"]
    rule["match"] = lambda codes, known: match_codes(as_texts(codes), as_texts(known))  # as in a join
    chosen = build_adjacency(
        geometry, points, **rule, distance_m=spec["distance_m"], gal_path=job.file("gal")
    )
    save_adjacencies(job.output, chosen, other_rules(geometry, points, **rule))
    job.output.publish(neighbours=chosen.links(spec["style"]), neighbourhoods=chosen.components())
    write_gal(chosen, job.output.files() / "weights.gal")
