# Imputes, encodes categories, and standardises numbers.
scale: standard # or minmax, none
max_levels: 100 # only this many of a column's commonest categories get an indicator
wl_rounds: 3 # of Weisfeiler-Lehman relabelling, for graphs
steps: {} # more steps in order, each a name with a _target_
