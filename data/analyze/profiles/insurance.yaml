format_version: 1
name: insurance
description: home and motor insurance
entities: [policies, policyholders, claims, brokers, premiums, renewals]
terms: [FNOL, NCD, TPL, GWP]
abbreviations: {pols: policies, pol: policy, ph: policyholder, phs: policyholders, clms: claims, prem: premium}
time_defaults: {soon: in the next 30 days, upcoming: in the next 60 days, recently: in the last 60 days}
default_filters:
  - {add: current, to: [policies], unless: [lapsed, cancelled, canceled, expired, former, ever]}
ambiguous_nouns:
  losses: [claims paid, loss ratios, lost customers]
