"""Imported first by jobs and by the Snakemake that starts them, whose imports are much of their time.

Importing makes many objects and no garbage, so the collector waits until `resume`.
"""

import atexit
import gc

gc.disable()


def resume() -> None:
    """Collect again, but never among the libraries' objects, nor at exit."""
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)
