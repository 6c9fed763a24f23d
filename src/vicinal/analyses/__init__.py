"""One folder per analysis: its settings, tables, computation and part of the report."""
