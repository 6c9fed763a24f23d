"""Global and local tests of spatial autocorrelation."""
