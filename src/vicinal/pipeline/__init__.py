"""What the Snakefile and its scripts share: the plan of a run, its steps and their folders."""
