title: Births, deaths and migration in US counties, 2011 to 2019
periods: {from: 2011, to: 2019}
boundaries: {source: ../../../shared/data/usa/gz_2010_us_050_00_20m.json, id: GEO_ID, id_pattern: 'US(\d{5})$', name: NAME, region: STATE}
tables:
  - source: ../../../shared/data/usa/co-est2019-alldata.csv
    id: [STATE, COUNTY]
    where: {SUMLEV: {min: 50}}
    columns: {people: "POPESTIMATE{period}", born: "BIRTHS{period}", died: "DEATHS{period}", moved: "NETMIG{period}"}
population: people
variables:
  births: {count: born, per: people, scale: 1000, label: "Births per 1,000 residents"}
  deaths: {count: died, per: people, scale: 1000, label: "Deaths per 1,000 residents"}
  migration: {value: moved, per: people, scale: 1000, label: "Net migration per 1,000 residents"}
