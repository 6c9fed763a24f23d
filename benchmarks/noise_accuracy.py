"""How well the noise checks do where the truth is known: `python -m benchmarks.noise_accuracy [OUTPUT...]`.

It uses libpysal's North Carolina and Tokyo, and the shares and flags of any finished runs that are named.
"""

import sys
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
from libpysal.examples import get_path
from scipy.spatial.distance import cdist

import vicinal
from vicinal.pipeline.handover import Units
from vicinal.pipeline.store import Folder
from vicinal.stein.counts import Shares
from vicinal.stein.noise import FLAGGED
from vicinal.stein.places import overall_noise, usable_places

MAPS = 200
SAMPLES = 40
FRACTIONS = (1, 0.1, 0.01)
SMOOTH_VARIABLES = 3
RANGE_SHARE = 0.15
NUGGET = 0.05
TRIPLED_SHARE = 0.03
FEW_EVENTS = 5


def share_accuracy(counts: pd.Series, bases: pd.Series, rng: np.random.Generator) -> dict[str, float]:
    """The real noise share; then estimate and truth when people are drawn anew at each place's real share."""
    places = usable_places(counts, bases, "share")
    noise = overall_noise(places, "share")
    row = {"places": len(places), "too small": noise["too_small"].sum(), "real": noise["chance"].mean()}
    for fraction in FRACTIONS:
        size = np.ceil(places["exposure"].to_numpy() * fraction)
        drawn = rng.binomial(size.astype(int), places["count"] / places["exposure"], (SAMPLES, len(size)))
        link = Shares(np.nan).link(drawn, size)
        samples = (pd.DataFrame({"count": 1.0 * count, "exposure": size}) for count in drawn)
        row[f"estimate {fraction}"] = np.mean([overall_noise(s, "share")["chance"].mean() for s in samples])
        row[f"truth {fraction}"] = link.var(axis=0, ddof=1).mean() / link.var(axis=1, ddof=1).mean()
    return row


def flag_accuracy(shapes: gpd.GeoSeries, expected: np.ndarray, sized: bool) -> dict[str, float]:
    """Flags of the default detector on one Poisson rate and three smooth variables, some rates tripled."""
    rng, n = np.random.default_rng(1), len(shapes)
    graph, xy = vicinal.neighbours(shapes, crs="planar"), shapes.centroid.get_coordinates()
    distance = cdist(xy, xy)
    root = np.linalg.cholesky(
        (1 - NUGGET) * np.exp(-distance / (RANGE_SHARE * distance.max())) + NUGGET * np.eye(n)
    )
    maps = []
    for planted in np.repeat([False, True], MAPS):
        tripled = planted & (rng.random(n) < TRIPLED_SHARE)
        counts = rng.poisson(expected * np.where(tripled, 3, 1))
        data = pd.DataFrame(root @ rng.standard_normal((n, SMOOTH_VARIABLES)) + 10).assign(
            rate=counts / expected
        )
        found = vicinal.local_outliers(
            data, shapes, population=pd.Series(expected) if sized else None, crs="planar"
        )
        rows = vicinal.stein.count_noise(counts, expected, graph)
        driven = found["status"].isin(FLAGGED) & (found["driver"] == "rate")
        maps.append(rows.assign(planted=planted, tripled=tripled, driven=driven, few=expected < FEW_EVENTS))
    flags = pd.concat(maps).query("driven")
    groups = {
        "false": "not planted",
        "tripled, few": "tripled and few",
        "tripled, more": "tripled and not few",
    }
    row = {}
    for name, condition in groups.items():
        annotated = flags.query(condition)["could_be_chance"]
        row |= {name: len(annotated), f"{name}: annotated": annotated.mean()}
    return row


def main(outputs: list[Path]) -> None:
    carolina = gpd.read_file(get_path("sids2.shp")).set_crs("EPSG:4267", allow_override=True).to_crs(32119)
    tokyo = gpd.read_file(get_path("tokyomet262.shp")).set_crs(None, allow_override=True)
    tokyo = tokyo.merge(pd.read_csv(get_path("Tokyomortality.csv")), left_on="AreaID", right_on="IDnum0")
    shares = {("carolina", "non-white births"): (carolina["NWBIR74"], carolina["BIR74"])}
    real_flags = {}
    for output in outputs:
        units = Units.read(Folder(next(output.glob("work/units-*"))))
        for name, model in units.models.items():
            if model == "share":
                shares[output.name, name] = (units.counts[name], units.bases[name])
        noise = Folder(next(output.glob("work/findings-*"))).table("noise")
        real_flags[output.name] = noise.query("check == 'outlier_chance'")["warning"].agg(["size", "sum"])
    expected = {
        "carolina": (carolina, carolina["BIR74"] * carolina["SID74"].sum() / carolina["BIR74"].sum()),
        "tokyo": (tokyo, tokyo["eb2564"]),
    }
    tables = {
        "Noise share of shares": {
            key: share_accuracy(*columns, np.random.default_rng(1)) for key, columns in shares.items()
        },
        "Multivariate flags driven by the rate": {
            (name, "population" if sized else "none"): flag_accuracy(frame.geometry, mean.to_numpy(), sized)
            for name, (frame, mean) in expected.items()
            for sized in (True, False)
        },
        "Real flags driven by a count, and those annotated": real_flags,
    }
    for title, rows in tables.items():
        print(f"\n{title}\n{pd.DataFrame(rows).T.to_string(float_format='{:.4g}'.format)}")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
