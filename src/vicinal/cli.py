"""The `vicinal` command. Each subcommand imports what it needs, so that `--help` is instant."""

import json
import os
import signal
import sys
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vicinal.errors import InputError, RunError, exit_code
from vicinal.files import without_home
from vicinal.release.folders import OutputFolder, Release

if TYPE_CHECKING:
    from vicinal.driver.launch import Execution

app = typer.Typer(
    help="Robust spatial census analysis, from published files to a report. Start with `vicinal demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

StudyFile = Annotated[Path, typer.Argument(metavar="STUDY", help="The study file.")]
Output = Annotated[Path | None, typer.Option(metavar="DIR", help="Where to write. Default: under results/.")]
Cores = Annotated[int | None, typer.Option(min=1, metavar="N", help="Cores to use. Default: all.")]
Profile = Annotated[str | None, typer.Option(help="`slurm`, or any Snakemake profile.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the outcome as JSON, as in status.json.")]
Adopt = Annotated[bool, typer.Option("--adopt", help="Take the output folder's releases as this study's.")]
Plugins = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="An analysis of your own. Repeatable.")
]
PASSES_ON = "Arguments after `--` go to Snakemake."


class Decimal(StrEnum):
    point = "."
    comma = ","


class Demo(StrEnum):
    tokyo = "tokyo"
    carolina = "carolina"
    incomes = "incomes"


class Experiment(StrEnum):
    outliers = "outliers"
    power = "power"
    covariance = "covariance"


@app.callback(invoke_without_command=True)
def options(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    if version:
        from importlib import metadata

        print(f"vicinal {metadata.version('vicinal')}")
        raise typer.Exit


@app.command()
def demo(
    context: typer.Context,
    study: Annotated[
        Demo,
        typer.Option(help="Tokyo's census, North Carolina's small counts, or US incomes over the years."),
    ] = Demo.tokyo,
    output: Output = None,
    cores: Cores = None,
    profile: Profile = None,
) -> None:
    """Analyse an example that comes with the installation."""
    from vicinal.pipeline.installed import DEMOS

    run(context, DEMOS[study], output, cores, profile)


@app.command()
def init(
    boundaries: Annotated[str, typer.Argument(metavar="BOUNDARIES", help="The map: a path or a URL.")],
    tables: Annotated[list[str] | None, typer.Argument(metavar="TABLE...", help="Tables to join.")] = None,
    min_coverage: Annotated[
        float | None, typer.Option(min=0, max=1, help="Accept tables that match only this share of the map.")
    ] = None,
    decimal: Annotated[
        Decimal | None, typer.Option(help="The decimal mark of tables that do not show theirs.")
    ] = None,
) -> None:
    """Print a commented study that runs as it is."""
    from vicinal.driver.previews import propose

    print(propose(boundaries, tables or [], min_coverage, decimal and decimal.value).rstrip())


@app.command()
def check(study: StudyFile, plugin: Plugins = None) -> None:
    """Read and join only; print the audit and a summary of each variable."""
    from vicinal.driver.previews import audit

    print(audit(study, plugin or ()).rstrip())


@app.command()
def validate(study: StudyFile, output: Output = None, plugin: Plugins = None) -> None:
    """Write the suspect figures to a workbook; exit 3 if a probable error is undecided."""
    from vicinal.driver.validation import command

    found = command.validate(study, _outdir(output, study.stem), plugin or ())
    print(without_home(found.text))
    raise typer.Exit(0 if found.is_clear else 3)


@app.command(epilog=PASSES_ON)
def run(
    context: typer.Context,
    study: StudyFile,
    output: Output = None,
    cores: Cores = None,
    profile: Profile = None,
    as_json: AsJson = False,
    adopt: Adopt = False,
    plugin: Plugins = None,
) -> None:
    """Run a study and publish its release."""
    _publish(study, output, _execution(context, cores, profile, plugin), as_json, adopt=adopt)


@app.command(epilog=PASSES_ON)
def refresh(
    context: typer.Context,
    study: StudyFile,
    output: Output = None,
    cores: Cores = None,
    profile: Profile = None,
    accept: Annotated[
        bool, typer.Option("--accept", help="Publish despite lost data or probable errors.")
    ] = False,
    as_json: AsJson = False,
    adopt: Adopt = False,
    plugin: Plugins = None,
) -> None:
    """Fetch the sources again, and publish a release only if something changed."""
    execution = _execution(context, cores, profile, plugin)
    _publish(study, output, execution, as_json, refresh=True, accept=accept, adopt=adopt)


@app.command(epilog=PASSES_ON)
def reproduce(
    context: typer.Context,
    release: Annotated[Path, typer.Argument(metavar="RELEASE", help="A folder in releases/, or `latest`.")],
    output: Output = None,
    inputs: Annotated[Path | None, typer.Option(metavar="DIR", help="The kept inputs, if moved.")] = None,
    cores: Cores = None,
    profile: Profile = None,
    plugin: Plugins = None,
) -> None:
    """Rebuild a release from what it kept, and check that its tables come out the same."""
    from vicinal.driver import runs

    stored = Release(release.resolve())
    outdir = _outdir(output, f"reproduced-{stored.provenance['release']}")
    store = inputs or OutputFolder(stored.folder.parent.parent).inputs
    if tables := runs.reproduce(stored, store, outdir, _execution(context, cores, profile, plugin)):
        print(f"All {tables} tables have the same bytes as in {stored.id}.\nReport: {_report(outdir.link)}")


@app.command(epilog=PASSES_ON)
def simulate(
    context: typer.Context,
    kind: Annotated[Experiment, typer.Argument(help="The experiment.")],
    study: Annotated[Path | None, typer.Argument(metavar="[STUDY]", help="Use this study's map.")] = None,
    replicates: Annotated[int | None, typer.Option(min=2, max=100_000, metavar="N", help="Repeats.")] = None,
    output: Output = None,
    cores: Cores = None,
    profile: Profile = None,
    plugin: Plugins = None,
) -> None:
    """Measure the methods where the truth is known."""
    from vicinal.driver import runs

    outdir = _outdir(output, study.stem if study else "grid")
    execution = _execution(context, cores, profile, plugin)
    runs.simulate(kind, study, replicates, outdir, execution)
    if not execution.dry and (outdir.simulations / kind).exists():
        print(f"Report: {_report(outdir.simulations / kind)}")


@app.command("profile")
def profiles(
    release: Annotated[Path, typer.Argument(metavar="RELEASE", help="A folder in releases/, or `latest`.")],
    places: Annotated[list[str] | None, typer.Argument(metavar="[PLACE]...", help="Codes or names.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every place of the release.")] = False,
    output: Output = None,
    plugin: Plugins = None,
) -> None:
    """Print one A4 page per place, each as a PDF file."""
    if every == bool(places):
        raise InputError("Name one or more places, or else give --all.")
    from vicinal.driver.profiles import write_profiles
    from vicinal.release.opened import open_release

    stored = open_release(release)
    folder = output or Path("results", f"profiles-{stored.id}")
    paths = write_profiles(stored, places or (), folder, plugin or ())
    print(without_home(f"Wrote {len(paths):,} profiles to {folder}" if every else "\n".join(map(str, paths))))


@app.command()
def prune(
    output: Annotated[Path, typer.Argument(metavar="DIR", help="A study's output folder.")],
    keep: Annotated[int, typer.Option(min=1, metavar="N", help="How many of the last releases stay.")],
) -> None:
    """Delete old releases, and the inputs that only they used."""
    from vicinal.driver import runs
    from vicinal.release.pruning import foreign_releases

    deleted = runs.prune(OutputFolder(output), keep)
    print("\n".join(f"Deleted {release.id}" for release in deleted) or "Nothing to delete.")
    for release in foreign_releases(OutputFolder(output)):
        print(f"Kept {release.id}, which seems to be another study's. Delete its folder if it is not needed.")


def _outdir(output: Path | None, name: str) -> OutputFolder:
    return OutputFolder(output or Path("results", name))


def _execution(
    context: typer.Context, cores: int | None, profile: str | None, plugins: list[Path] | None
) -> "Execution":
    from vicinal.driver.launch import Execution

    return Execution(cores, profile, context.obj or (), plugins or ())


def _report(folder: Path) -> str:
    """Without links, which Windows cannot follow into WSL."""
    path, here = folder.resolve() / "report.html", Path.cwd()
    return without_home(os.fspath(path.relative_to(here) if here in path.parents[:-1] else path))


def _publish(
    study: Path, output: Path | None, execution: "Execution", as_json: bool, **options: bool
) -> None:
    from vicinal.driver import runs
    from vicinal.driver.status import Status

    outdir, status = _outdir(output, study.stem), Status()
    try:
        with status.noting_failure():
            runs.run(study, outdir, execution, status, **options)
    finally:
        if as_json:
            print(json.dumps(asdict(status)))
    if errors := status.probable_errors:
        print(
            f"Warning: the data have {errors:,} probable error{'s' * (errors > 1)}. "
            "See page one of the report, or run `vicinal validate`.",
            file=sys.stderr,
        )
    if not as_json and status.outcome != "unfinished":
        news = "Published" if status.outcome == "published" else "Nothing changed since"
        print(f"{news} {status.release}.\nReport: {_report(outdir.link)}")


def _interrupt(*_: object) -> None:
    raise RunError("Interrupted. The run's jobs were stopped; run again to go on.")


def main() -> None:
    # Or pydantic, here and in each job, searches every installed package for its own plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    arguments = sys.argv[1:]
    split = arguments.index("--") if "--" in arguments else len(arguments)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, _interrupt)
    try:
        app(arguments[:split], prog_name="vicinal", obj=arguments[split + 1 :])
    except (InputError, RunError, OSError) as error:
        print(f"Error: {without_home(str(error))}", file=sys.stderr)
        sys.exit(exit_code(error))
