# Long tables, with many rows per municipality, read straight from their zip archives.
# Files: Statbel's population cube, fiscal incomes and Census 2011 dwellings.
title: Belgian municipalities
language: fr

boundaries:
  source: municipalities.gpkg
  id: CD_MUNTY_REFNIS
  name: TX_MUNTY_DESCR_FR
  region: TX_RGN_DESCR_FR     # one report per region, cut from the national analysis

tables:
  - source: TF_SOC_POP_STRUCT_2015.zip
    id: CD_MUNTY_REFNIS
    aggregate: sum            # without it, two rows for one municipality are an error
    columns:                  # our name: their column, or a slice of it
      residents: MS_POPULATION
      divorced: {column: MS_POPULATION, where: {CD_CIV_STS: 40}}
      seniors: {column: MS_POPULATION, where: {CD_AGE: {min: 65}}}

  - source: TF_PSNL_INC_TAX_MUNTY.zip
    id: CD_MUNTY_REFNIS
    where: {CD_YEAR: 2013}    # one year of nine
    columns: {taxable: MS_TOT_NET_TAXABLE_INC, tax_residents: MS_TOT_RESIDENTS}

  - source: TF_CENSUS_2011_HC60_L.zip
    id: CD_GEO_LVL_4
    id_pattern: '_(\d{5})$'   # BE100_21001 is 21001
    aggregate: sum
    columns:
      dwellings: OBS_VALUE
      occupied: {column: OBS_VALUE, where: {CD_OCS_LVL_1: DW_OC}}

population: residents

variables:
  # `count` tells the tests that a rate from few people is less certain.
  divorced: {count: divorced, per: residents, scale: 100, label: Personnes divorcées, unit: "%"}
  seniors: {count: seniors, per: residents, scale: 100, label: 65 ans et plus, unit: "%"}
  occupied: {count: occupied, per: dwellings, scale: 100, label: Logements occupés, unit: "%"}
  # Money is no count.
  income: {value: taxable, per: tax_residents, label: Revenu imposable par habitant, unit: €}
