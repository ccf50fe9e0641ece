format_version: 1
name: general
description: a database of any kind
abbreviations:
  acct: account
  accts: accounts
  addr: address
  amt: amount
  avg: average
  btwn: between
  cnt: count
  dept: department
  depts: departments
  hrs: hours
  mgr: manager
  mgrs: managers
  mtd: month to date
  pct: percent
  ppl: people
  qtr: quarter
  qty: quantity
  txn: transaction
  txns: transactions
  w/: with
  w/o: without
  wk: week
  wks: weeks
  yoy: year over year
  yr: year
  yrs: years
  ytd: year to date
vague_terms: [stuff, things, details, info, information, data, everything, anything, something, situation, overview,
              stats, figures, numbers, cosas, información, datos, detalles, информация, информацию, данные, подробности]
