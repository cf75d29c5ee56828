# Made-up sentences on 3 topics, as text.
source: synthetic
name: sentences
rows: 300
seed: 0
