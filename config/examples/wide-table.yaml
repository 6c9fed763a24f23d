# A table with hundreds of columns and no variable list.
# Files: CBS's table 70072ned (Regionale kerncijfers, 2015) and its municipal boundaries of the same year.
title: Dutch municipalities, every indicator

boundaries:
  source: Gemeente_2015_layer.json
  id: statcode          # gm0785 here and GM0785 in the table: letter case does not matter
  name: statnaam

tables:
  # Semicolons, padded numbers and "." for missing are detected.
  # Rows of provinces and of former municipalities match no polygon and are listed in the audit.
  - source: 70072ned_UntypedDataSet.csv
    id: RegioS

# With a population, head counts and totals are known to only measure size. They stay out of
# outliers and covariance.
population: TotaleBevolking_1
