# Generated words, with a row for each noisy letter.
source: synthetic
name: words
rows: 4000
seed: 0
group: word
position: position
