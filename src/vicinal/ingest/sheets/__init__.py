"""From a grid of cells to a table: its header, rows, codes and numbers."""
