"""Dry runs, graphs and listings, which leave the output folder as it is."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from vicinal.release.folders import OutputFolder

# Snakemake's names for the options with which it only prints.
PRINTING = (
    *("dryrun", "dag", "rulegraph", "filegraph", "d3dag", "summary", "detailed_summary", "lint"),
    *("list_rules", "list_target_rules", "list_changes", "list_input_changes", "list_params_changes"),
    *("list_untracked", "list_conda_envs", "print_compilation", "containerize"),
)


def is_dry(arguments: Sequence[str]) -> bool:
    """Whether Snakemake would only print. Its own parser knows `-np` and abbreviations."""
    if not arguments:
        return False
    from snakemake.cli import get_argument_parser

    options, _ = get_argument_parser().parse_known_args(list(arguments))
    return options.executor == "dryrun" or any(getattr(options, name) for name in PRINTING)


def stand_in(outdir: OutputFolder, empty: Path) -> OutputFolder:
    """A folder that shows the same work and kept inputs, and takes new inputs without passing them on."""
    scratch = OutputFolder(empty)
    if outdir.work.is_dir():
        scratch.work.symlink_to(outdir.work.resolve())
    if outdir.inputs.is_dir():
        shutil.copytree(outdir.inputs.resolve(), scratch.inputs, copy_function=_link)
    return scratch


def _link(original: str, link: str) -> None:
    Path(link).symlink_to(original)
