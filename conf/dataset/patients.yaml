# Generated visits to four clinics, about three for each patient.
source: synthetic
name: patients
rows: 2400
seed: 0
time: null
group: patient
weight: null
subgroups: [sex, age_band]
drop: []
