# Small counts: sudden infant deaths in North Carolina's counties (Cressie 1993), as they ship with libpysal.
title: Sudden infant deaths in North Carolina
data_date: 1974-78 and 1979-84
boundaries: {source: "libpysal:sids2/sids2.shp", id: FIPSNO, name: NAME, crs: "EPSG:4267"}
population: BIR74
population_label: Births
variables:
  deaths_1974: {count: SID74, per: BIR74, scale: 1000, label: "Infant deaths, 1974-78", unit: per 1000 births}
  deaths_1979: {count: SID79, per: BIR79, scale: 1000, label: "Infant deaths, 1979-84", unit: per 1000 births}
  non_white: {count: NWBIR74, per: BIR74, scale: 100, label: "Non-white births, 1974-78", unit: "%"}
  births: {value: BIR74, label: "Births, 1974-78"}
