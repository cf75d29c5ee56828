# A data set from openml.org, by name or by id. It is downloaded once.
source: openml
name: null           # such as credit-g
id: null
version: 1
target: null         # the one that OpenML names
group: null
group_pattern: null
time: null
position: null
weight: null
subgroups: []
drop: []
text: []
roles:
  number: []
  category: []
  date: []
  identifier: []
gaps: []
not_gaps: []
decimal: null
date_format: null
merge_labels: null
sequence: null
