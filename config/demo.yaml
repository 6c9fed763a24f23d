# The Tokyo mortality data that ship with libpysal: Vital Statistics and Population Census of Japan, as
# prepared by Nakaya, Fotheringham, Brunsdon and Charlton (2005).
title: Work, homes and early deaths in greater Tokyo
data_date: "1990"
boundaries:
  source: "libpysal:tokyo/tokyomet262.shp"
  id: AreaID
  name: AREANAME
  # A municipality's code opens with that of its prefecture (JIS X 0401).
  region: GEOCODE
  region_pattern: '^(\d\d)'
  region_names: {"08": Ibaraki, "10": Gunma, "11": Saitama, "12": Chiba, "13": Tokyo, "14": Kanagawa}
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
headline: [mortality, professionals, elderly]
models:
  Early deaths: {explain: mortality, by: [professionals, owners, elderly, unemployment]}
indices:
  disadvantage: {up: [mortality, unemployment], down: [professionals], label: Disadvantage}
commentary:
  summary: >-
    Where do people die before 65? The map reaches about 70 km from central Tokyo, so it shows only
    **part of each prefecture**. The data are from [Nakaya and others](https://doi.org/10.1002/sim.2129).
  mortality: Deaths at ages 25 to 64, where 100 is the number expected from the ages of the residents.
