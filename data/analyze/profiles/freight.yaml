format_version: 1
name: freight
description: road and sea freight
entities: [shipments, carriers, drivers, warehouses, routes, invoices]
terms: [LTL, FTL, POD, BOL, TEU]
abbreviations: {shpmts: shipments, shpmt: shipment, wh: warehouse, whs: warehouses, dest: destination, wt: weight}
time_defaults: {soon: in the next 3 days, lately: in the last 14 days, recently: in the last 14 days}
default_filters:
  - {add: approved, to: [carriers], unless: [suspended, unapproved, former, blocked, ever]}
vague_terms: [situation]
ambiguous_nouns:
  rates: [freight rates, on-time rates, damage rates]
