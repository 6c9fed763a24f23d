"""From published files to one row of variables per unit."""
