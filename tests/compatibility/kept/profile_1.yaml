format_version: 1
name: library
description: a lending library
entities: [members, loans]
terms: [ISBN]
abbreviations: {mbrs: members}
time_defaults: {soon: in the next 7 days}
default_filters:
  - {add: current, to: [members], when: [list], unless: [former]}
vague_terms: [situation]
ambiguous_nouns:
  holds: [reserved books, blocked accounts]
