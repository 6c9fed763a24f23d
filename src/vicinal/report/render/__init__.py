"""The two forms of a document: HTML and PDF."""
