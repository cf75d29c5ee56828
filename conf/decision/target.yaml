# A threshold that reaches an operating point. It is fitted inside each training part.
rule: target
metric: recall # or precision, specificity, false_positive_rate, flagged, accepted_error
value: 0.9
