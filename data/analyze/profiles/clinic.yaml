format_version: 1
name: clinic
description: an outpatient clinic
entities: [patients, appointments, doctors, prescriptions, lab results, invoices]
terms: [MRN, HbA1c, GP, ENT]
abbreviations: {pts: patients, appt: appointment, appts: appointments, rx: prescriptions, docs: doctors, dx: diagnosis}
time_defaults: {soon: in the next 7 days, recently: in the last 30 days}
default_filters:
  - {add: registered, to: [patients], unless: [former, discharged, deceased, unregistered, ever]}
vague_terms: [situation]
ambiguous_nouns:
  results: [lab results, imaging results, survey results]
