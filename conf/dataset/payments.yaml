# A year of generated card payments, with dates and amounts. About 3% are fraud.
source: synthetic
name: payments
rows: 20000
seed: 0
time: date
group: null
weight: null
subgroups: []
drop: []
