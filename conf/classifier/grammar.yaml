# A stochastic grammar for each class of strings. A string that none parses is rejected.
_target_: prexp.learners.Grammar
rules: null # context-free rules, for all classes or by class; null: infer a regular grammar
symbols: characters # or words
memory: null # how many symbols an inferred grammar remembers; null: 2 characters, or 1 word
smoothing: 1.0 # 0: only the rules that the training strings use
_space_:
  memory: {low: 0, high: 6, when: {rules: [null]}}
  smoothing: {low: 0.1, high: 30.0, log: true}
