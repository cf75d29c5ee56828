# Imputes, encodes categories, and standardises numbers.
scale: standard # or minmax, none
mark_gaps: true # a column of numbers that has gaps gets an indicator of them
zero_constant: true # scaling sets a column to 0 if it is constant in the training rows
max_levels: 100 # only this many of a column's commonest categories get an indicator
wl_rounds: 3 # of Weisfeiler-Lehman relabelling, for graphs
steps: {} # more steps in order, each a name with a _target_
