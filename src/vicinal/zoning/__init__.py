"""Connected areas where a variable is high or low."""
