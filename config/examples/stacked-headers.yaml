# Tables laid out for print: titles, several header rows, unnamed key columns, subtotals and footnotes.
# Files: tables 173-01-4 and 426-71-4 of regionalstatistik.de, and BKG's district boundaries.
title: German districts

boundaries:
  source: landkreise_kreisfreie_staedte.json
  id: AGS
  name: GEN

tables:
  - source: 173-01-4.csv
    id: "#1"                  # the column has no name; the quotes keep YAML from seeing a comment
    columns:
      residents: 31.12.2014 | Insgesamt     # two header cells, since neither picks out one column

  - source: 426-71-4.csv
    id: "#2"
    # All of these are detected. They are here to show how a wrong guess is corrected.
    encoding: cp1252
    delimiter: ;
    decimal: ","
    header: [6, 7, 8, 9]
    zero: "-"                 # never detected: a mark is missing unless the study says that it means zero
    columns:
      gdp: Bruttoinlandsprodukt je Einwohner
      value_added: Insgesamt
      construction: Baugewerbe (F)

population: residents

variables:
  gdp: {value: gdp, label: GDP per resident, unit: €}
  construction: {value: construction, per: value_added, scale: 100, label: Construction, unit: "%"}
