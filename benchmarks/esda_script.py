"""What an analyst would write with esda: four tests at 9,999 permutations, and a robust covariance.

Arguments: a map with its values, how many of them to test, and cores. Prints the seconds spent in the tests.
"""

import sys
import time

import esda
import geopandas as gpd
from libpysal.weights import Queen
from sklearn.covariance import MinCovDet

PERMUTATIONS = 9999

units = gpd.read_file(sys.argv[1])
values = units.drop(columns="geometry")
weights = Queen.from_dataframe(units, use_index=False, silence_warnings=True)
MinCovDet(random_state=1).fit(values)
tested, cores = values.columns[: int(sys.argv[2])], int(sys.argv[3])
# Compiles esda's kernels outside the time that is scaled.
esda.Moran_Local(values[tested[0]], weights, permutations=9, keep_simulations=False, n_jobs=cores)
start = time.perf_counter()
for name in tested:
    esda.Moran(values[name], weights, permutations=PERMUTATIONS)
    esda.Moran(values[name].rank(), weights, permutations=PERMUTATIONS)
    esda.Geary(values[name], weights, permutations=PERMUTATIONS)
    esda.Moran_Local(values[name], weights, permutations=PERMUTATIONS, keep_simulations=False, n_jobs=cores)
print(time.perf_counter() - start)
