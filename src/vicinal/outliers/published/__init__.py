"""Published detectors of local outliers, on one shared MCD."""
