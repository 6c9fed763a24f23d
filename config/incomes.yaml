# Several dates: personal income per head in 48 states (US Bureau of Economic Analysis), as it ships with libpysal
# after Rey and Montouri (1999). The years end with the grain boom of 1973. The file runs from 1929 to 2009.
title: Incomes in the United States, 1960 to 1973
periods: {from: 1960, to: 1973}
boundaries:
  source: "libpysal:us_income/us48.shp"
  id: STATE_FIPS
  name: STATE_NAME
  other_names: [STATE_ABBR]
  crs: "EPSG:4269"
tables:
  - source: "libpysal:us_income/usjoin.csv"
    id: STATE_FIPS
    columns: {income: "{period}"}
variables:
  income: {value: income, label: Income per head at current prices, unit: $}
