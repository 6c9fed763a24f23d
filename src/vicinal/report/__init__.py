"""What to say about a release's tables, and the pages that say it."""
