"""The methods section, written from the settings that the run really used."""

import tomllib
from collections.abc import Iterator
from importlib.resources import files

from vicinal.report.charts.indicator import ROBUST_TESTS
from vicinal.report.content.cells import columns, number_cell, sentences
from vicinal.report.content.evidence import TESTS
from vicinal.report.content.verdicts import rule_name
from vicinal.report.document import Block, Cell, Heading, Paragraph, Points, Section, Table
from vicinal.report.results import DEFAULT_DETECTOR, Results, rows_of
from vicinal.report.wording import Wording, user_text

# "Dispersed" is judged at alpha divided by this.
DISPERSED_DIVISOR = 5
DETECTED = ("format", "member", "sheet", "layer", "encoding", "crs")


def methods(results: Results, say: Wording) -> Section:
    paragraphs = {
        "neighbours": _neighbours(results, say),
        "patterns": _patterns(results, say),
        "verdicts": _verdicts(results, say),
        "resistance": [
            say("methods.resistance_text"),
            say("methods.clusters_text"),
            say("methods.spots_text"),
        ],
        "outliers": _outliers(results, say),
        "covariance": _covariance(results, say),
        "noise": [say("methods.counts_text") if _has_counts(results) else "", say("methods.gaussian_text")],
        "limits": [say("methods.limits_text")],
    }
    blocks: list[Block] = [
        Paragraph(sentences(*text), say(f"methods.{key}")) for key, text in paragraphs.items()
    ]
    blocks += [Heading(say("methods.references")), _references(results)]
    blocks += [Heading(say("methods.provenance")), *_provenance(results, say)]
    return Section("methods", say("section.methods"), blocks)


def _has_counts(results: Results) -> bool:
    return any(indicator.about.adjustment for indicator in results.indicators.values())


def _settings_tried(results: Results, subject: str) -> list[str]:
    table = results.tables["sensitivity"]
    return table.loc[table["subject"] == subject, "setting"].unique().tolist()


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
    others = _settings_tried(results, "verdict")
    if others:
        yield say("weights.others", rules=say.listing(rule_name(say, setting) for setting in others))


def _patterns(results: Results, say: Wording) -> Iterator[str]:
    settings, table = results.study["autocorrelation"], results.tables["autocorrelation"]
    shuffles = table.groupby("test")["permutations"].max()
    by_count: dict[int, list[str]] = {}
    for test in TESTS:
        if shuffles.get(test, 0):
            by_count.setdefault(shuffles[test], []).append(say(f"test.{test}"))
    yield say("methods.patterns_text", alternative=say(f"alternative.{settings['alternative']}"))
    for count, tests in by_count.items():
        yield say("methods.shuffles", tests=say.listing(tests, len(TESTS)), shuffles=count)
    if shuffles.index.isin(ROBUST_TESTS).any():
        yield say("methods.trimmed" if settings["trim"] else "methods.untrimmed")
    if _has_counts(results):
        yield say("methods.rates")
    if (table["bands"] > 1).any():
        yield say("methods.bands")


def _verdicts(results: Results, say: Wording) -> Iterator[str]:
    settings = results.study["autocorrelation"]
    alpha, lower = settings["alpha"], settings["alpha"] / DISPERSED_DIVISOR
    correction = say(f"correction.{settings['correction']}")
    wrong = say("format.percent", value=100 * (alpha + lower))
    yield say("methods.verdicts_text", correction=correction, alpha=alpha, lower=lower, wrong=wrong)
    yield say("methods.strength_text")


def _outliers(results: Results, say: Wording) -> Iterator[str]:
    settings = results.study["outliers"]
    yield say("methods.outliers_text")
    if settings["k"]:
        yield say("methods.k", k=settings["k"])
    yield say("methods.population" if results.study["population"] else "methods.no_population")
    sizes = sorted(int(setting.removeprefix("k=")) for setting in _settings_tried(results, "outlier"))
    if sizes:
        yield say("methods.other_k", sizes=say.listing(map(say.number, sizes)))
    others = [say(f"detector.{name}") for name in settings["methods"] if name != DEFAULT_DETECTOR]
    if others:
        yield say("methods.detectors", detectors=say.listing(others))


def _covariance(results: Results, say: Wording) -> Iterator[str]:
    [about] = rows_of(results.tables["covariance_summary"])
    if about.reason:
        yield say("correlation.untested", reason=say.reason(about.reason))
        return
    yield say("methods.covariance_text", estimator=say(f"estimator.{about.estimator}"))
    if not about.screen_reason:
        yield say("methods.screen")


def _references(results: Results) -> Points:
    """Only the works behind methods that ran."""
    tables, study = results.tables, results.study
    used = {"always", study["autocorrelation"]["correction"], *study["outliers"]["methods"]}
    used |= {*tables["autocorrelation"]["test"], *tables["covariance_summary"]["estimator"]}
    used |= {"counts"} if _has_counts(results) else set()
    works = tomllib.loads((files("vicinal.report") / "assets/references.toml").read_text(encoding="utf-8"))
    cited = sorted({work for key, group in works.items() if key in used for work in group})
    return Points([Paragraph(work, note=True) for work in cited])


def _provenance(results: Results, say: Wording) -> list[Block]:
    provenance = results.provenance
    rows = [
        [
            Cell(user_text(source["label"])),
            Cell(
                ", ".join(
                    user_text(source["detected"][key]) for key in DETECTED if source["detected"].get(key)
                )
            ),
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
