"""How far the hard faults can be found at all: by an oracle that has seen the table before it was spoilt.

    python -m benchmarks.suspect_ceiling STUDY...

The oracle is told the fault and its rate. Each cell's law is fitted to the unaltered table, with sound
neighbours and a sound row. Places are ranked by the likelihood ratio, which is the best order under that law.
`hidden` is the share of faulty places in which no figure moved by more than the 90th centile of the errors of
forecast.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from scipy.stats import multivariate_t

import vicinal
from vicinal.editing.law import fit_law
from vicinal.editing.mending import quantile
from vicinal.editing.sheet import Sheet, can_be_judged
from vicinal.simulation import suspects
from vicinal.simulation.faults import ROWS
from vicinal.simulation.scores import average_precision
from vicinal.weights.ground import ground_points

DEGREES = 5


def sound_law(dataset, points):
    sheet = Sheet.of(dataset, points.to_numpy(float))
    shown, past = np.isfinite(sheet.values), None
    if dataset.earlier:
        past = sheet.scaled(np.array([it.values.to_numpy(float) for it in dataset.earlier[::-1]]))
        past = np.where(np.isnan(past), quantile(past), past)
        past = np.where(np.isnan(past), quantile(past, axis=1)[:, None], past)
    return sheet, fit_law(sheet, shown * 1.0, shown, past)


def transpositions(values):
    """The values that give these when two of their first three digits are transposed."""
    first = 10 ** np.floor(np.log10(np.abs(values)) + 1e-12)
    digits = [0, *(np.floor(np.abs(values) / first * 10**it + 1e-9) % 10 for it in range(3))]
    changes = [(digits[at + 1] - digits[at]) * 9 * first / 10**at for at in range(3)]
    return [values + np.sign(values) * np.where(it == 0, np.nan, it) for it in changes]


def of_pairs(sheet, law, values):
    levels = np.where(np.isnan(values), law.level, sheet.scaled(values))
    errors = np.nan_to_num(sheet.scaled(sheet.values) - law.level) / law.spread
    shape = np.atleast_2d(np.cov(errors.T)) * (DEGREES - 2) / DEGREES
    student = multivariate_t(shape=shape, df=DEGREES, allow_singular=True)
    fits = np.array(
        [student.logpdf((levels - at) / by) for at, by in zip(law.level, law.spread, strict=True)]
    )
    fits -= fits.diagonal()[:, None]
    odds = ROWS / len(values) * np.exp((fits + fits.T).clip(-30, 30))
    np.fill_diagonal(odds, 0)
    # Belief propagation over the matchings.
    messages = odds
    for _ in range(10):
        messages = odds / (1 + messages.sum(axis=1) - messages.T)
    return messages.sum(axis=1)


def likelihood_ratios(fault, sheet, law, faulty):
    values = faulty.values.to_numpy(float)
    if fault == "exchanged_rows":
        return of_pairs(sheet, law, values)
    law = law.at(tuple(np.indices(values.shape)))
    seen = law.log_density(values)
    if fault == "copied_row":
        stayed = (values == faulty.earlier[-1].values.to_numpy(float)) | np.isnan(values)
        return np.where(stayed.all(axis=1), -np.nansum(seen + np.log(sheet.step), axis=1), -1e9)
    values = np.where(values == 0, np.nan, values)
    sources = [values / 2] if fault == "doubled" else transpositions(values)
    return logsumexp(np.nan_to_num([law.log_density(it) - seen for it in sources], nan=-1e9), axis=(0, 2))


def ceilings(dataset, points, rng):
    for fault, faulty, places, is_wrong in suspects.trials(dataset, points, rng):
        if fault in {"exchanged_rows", "doubled", "transposed_digits", "copied_row"}:
            names = faulty.values.columns[can_be_judged(faulty.values)]
            sound = suspects.histories(dataset.at(faulty.ids))[bool(faulty.earlier)].select(names)
            sheet, law = sound_law(sound, places)
            levels, faulty = sheet.scaled(sheet.values), faulty.select(names)
            ordinary = quantile(np.abs(levels - law.centre), 0.9)
            is_plain = (np.abs(sheet.scaled(faulty.values.to_numpy(float)) - levels) > ordinary).any(axis=1)
            precision = average_precision(is_wrong, -likelihood_ratios(fault, sheet, law, faulty))
            yield len(faulty.earlier), fault, precision, 1 - is_plain[is_wrong].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("studies", nargs="+", type=Path)
    parser.add_argument("--replicates", type=int, default=3)
    parser.add_argument("--seed", type=int, default=81840)
    given = parser.parse_args()
    rows = []
    for path in given.studies:
        dataset = vicinal.load(path)
        points = ground_points(dataset.geometry)
        for replicate in range(given.replicates):
            rng = np.random.default_rng([given.seed, replicate])
            rows += [(path.stem, *it) for it in ceilings(dataset, points, rng)]
    table = pd.DataFrame(rows, columns=["study", "earlier", "fault", "oracle", "hidden"])
    for measure in ("oracle", "hidden"):
        by_study = table.pivot_table(measure, ["earlier", "fault"], "study", sort=False)
        print(f"\n{measure}\n{by_study.assign(mean=by_study.mean(axis=1)).round(2).to_string()}")


if __name__ == "__main__":
    main()
