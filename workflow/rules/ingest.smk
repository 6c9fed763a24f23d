"""Needs the kept inputs. Gives the shapes, and one row of variables per unit."""

from vicinal.ingest.sources.gather import crosswalk_role, table_role, without_locations
from vicinal.pipeline.declared import formulas
from vicinal.pipeline.resources import cells_in_files, cells_in_study

file_cells = cells_in_files(kept.path(outdir.inputs) for kept in plan.inputs.values())

BOUNDARIES = steps.one(
    "boundaries",
    Load(file_cells),
    {"source": plan.inputs["boundaries"]},
    spec=without_locations(study["boundaries"]),
)
TABLE = steps.many(
    "table",
    Load(file_cells, megabytes=300),
    [
        (
            {
                "source": plan.inputs[table_role(number)],
                "crosswalk": plan.inputs.get(crosswalk_role(number)),
                "boundaries": BOUNDARIES,
            },
            {"spec": without_locations(table), "min_coverage": study["min_coverage"]},
        )
        for number, table in enumerate(study["tables"], 1)
    ],
)
UNITS = steps.one(
    "units",
    Load(file_cells, megabytes=100),
    {"boundaries": BOUNDARIES, "tables": TABLE},
    population=study["population"],
    variables=formulas(study),
)
cells = cells_in_study(UNITS.output, until_read=file_cells)


rule boundaries:
    """Valid shapes with their codes, names and centres."""
    input:
        unpack(BOUNDARIES.input),
    output:
        directory(BOUNDARIES.output),
    params:
        settings=BOUNDARIES.settings,
    log:
        BOUNDARIES.log,
    threads: BOUNDARIES.load.threads
    resources:
        mem_mb=BOUNDARIES.load.mem_mb,
        runtime=BOUNDARIES.load.runtime,
    group:
        "read"
    conda:
        conda_environment
    message:
        "Reading the boundaries"
    script:
        "../../scripts/boundaries.py"


rule table:
    """One table's columns, joined to the map by code."""
    input:
        unpack(TABLE.input),
    output:
        directory(TABLE.output),
    params:
        settings=TABLE.settings,
    log:
        TABLE.log,
    threads: TABLE.load.threads
    resources:
        mem_mb=TABLE.load.mem_mb,
        runtime=TABLE.load.runtime,
    group:
        "read"
    conda:
        conda_environment
    message:
        "Reading and joining the tables"
    script:
        "../../scripts/table.py"


rule units:
    """The study's variables."""
    input:
        unpack(UNITS.input),
    output:
        directory(UNITS.output),
    params:
        settings=UNITS.settings,
    log:
        UNITS.log,
    threads: UNITS.load.threads
    resources:
        mem_mb=UNITS.load.mem_mb,
        runtime=UNITS.load.runtime,
    group:
        "read"
    conda:
        conda_environment
    message:
        "Forming the variables"
    script:
        "../../scripts/units.py"
