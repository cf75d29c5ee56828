# @package _global_
# Does a walk end as high as it began, and how do its hills nest? classifier.rules=null infers the grammars.
defaults:
  - override /dataset: trails
  - override /classifier: grammar

classifier:
  rules:
    climb: |
      Climb -> Level u Level | Level u Climb
      Level -> Part Level | Part
      Part -> f | u d | u Level d
    hills: &level |
      Level -> Part Level | Part
      Part -> f | u d | u Level d
    peak: *level
