"""One module per stage; each has `cases(scene)`, which yields what to time."""
