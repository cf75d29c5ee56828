# The steps and the learner get the DataFrame as read, with its names, text and gaps.
raw: true
scale: none
steps: {} # in order, each a name with a _target_
