# Old figures on today's map. The crosswalk has a row per old code; codes that it omits stay as they are:
#   old,new,share
#   11007,11002,1
#   44045,46029,0.8
#   44045,46030,0.2
title: The last census on the present municipalities

boundaries: {source: municipalities_now.gpkg, id: code, name: name}

tables:
  - source: census.xlsx
    sheet: Municipalities
    id: code
    crosswalk: {source: changes.csv, from: old, to: new, weight: share}   # `weight` only if units were split
    columns:
      residents: Population       # summed, because the study uses it as a base
      unemployed: Unemployed      # summed, because the study uses it as a count
      area: {column: Area, combine: sum}
      mean_age: {column: Mean age, combine: mean, weight: Population}
      median_income: {column: Median income, combine: missing}    # the parts' medians do not give it

population: residents

variables:
  unemployed: {count: unemployed, per: residents, scale: 1000, unit: per 1000}
  area: {value: area, unit: km²}
  mean_age: {value: mean_age, unit: years}
  median_income: {value: median_income}
