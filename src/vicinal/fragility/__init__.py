"""How easily a verdict on autocorrelation changes, and which places change it."""
