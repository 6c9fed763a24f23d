"""What the rules' inputs and params are made with."""

from vicinal.pipeline.digests import run_digest, script_digest


def kept(role):
    """The folder that holds the copy of a source, if the study has one in this role."""
    if role not in plan.inputs:
        return []
    folder = outdir.inputs / plan.inputs[role].sha256
    # A dry run keeps a new source elsewhere.
    return [str(folder if folder.exists() else store / folder.name)]


def table_keys(wildcards):
    return study["tables"][table_jobs[wildcards.number]["number"] - 1]


def periods_of(wildcards):
    """The file of one period needs no others, unless its rows have their own."""
    return study["periods"] if table_keys(wildcards)["period"] or not table_jobs[wildcards.number]["period"] else None


def crosswalk_roles(wildcards):
    return crosswalks(study, table_jobs[wildcards.number]["number"])


def analysis(name):
    return {"name": name, "code": [script_digest("analysis"), run_digest(registry, name)]}


def plugin_input(wiring, name):
    if name == "dataset" and not registry[wiring.name].needs_periods:
        return latest_period
    return current(getattr(rules, wiring.inputs[name]))


def batches_of(kind):
    return current(rules.replicates, kind=[kind], part=range(len(bounds[kind])))
