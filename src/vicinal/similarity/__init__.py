"""Which places are alike in all indicators together."""
