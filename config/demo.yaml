# The Tokyo mortality data that ship with libpysal: Vital Statistics and Population Census of Japan, as
# prepared by Nakaya, Fotheringham, Brunsdon and Charlton (2005).
title: Municipalities of greater Tokyo
data_date: "1990"
boundaries: {source: "libpysal:tokyo/tokyomet262.shp", id: AreaID, name: AREANAME}
tables:
  - source: "libpysal:tokyo/Tokyomortality.csv"
    id: IDnum0
# The data give no head count. Expected deaths are proportional to the working-age population, age for age.
population: eb2564
population_label: Expected deaths
variables:
  mortality:
    {count: db2564, per: eb2564, scale: 100, model: events, label: Working-age deaths per 100 expected}
  professionals: {value: OCC_TEC, scale: 100, label: Professional workers, unit: "%"}
  owners: {value: OWNH, scale: 100, label: Owner-occupied homes, unit: "%"}
  elderly: {value: POP65, scale: 100, label: Aged 65 and over, unit: "%"}
  unemployment: {value: UNEMP, label: Unemployment, unit: "%"}
