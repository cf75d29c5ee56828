# Scores are left as they are.
method: none
