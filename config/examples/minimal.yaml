# The least that a study needs: a map whose own columns hold the data.
# Every numeric column that is no code becomes a variable. Paths are relative to this file.
boundaries:
  source: municipalities.gpkg
  id: code
