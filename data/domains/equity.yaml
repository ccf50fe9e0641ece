format_version: 1
name: equity
description: employee equity compensation
entities: [participants, companies, plans, grants, vesting schedules, exercises]
terms: [ISO, NSO, RSU, ESPP]
abbreviations:
  pts: participants
  pt: participant
  co: company
  cos: companies
  eq: equity
  emp: employee
  emps: employees
  shs: shares
  sched: schedule
  scheds: schedules
  fmv: fair market value
  isos: ISO grants
  nsos: NSO grants
  rsus: RSU grants
  espps: ESPP grants
time_defaults:
  soon: in the next 30 days
  upcoming: in the next 90 days
  recently: in the last 90 days
default_filters:
  - add: active
    to: [participants, grants]
    unless: [inactive, terminated, former, left, departed, retired, cancelled, canceled, expired, forfeited, exercised,
             pending, historical, ever, status]
  - add: unvested
    to: [shares]
    when: [vest, vesting]
    unless: [vested, did, was, were, last]
ambiguous_nouns:
  grants: [grant records, grant types, grant plans]
