# Support vector regression, on the standardised target.
_target_: prexp.learners.SVR
kernel: rbf # or linear, poly, sigmoid
C: 1.0
gamma: scale # or a number; auto is 1 / columns
degree: 3 # of the poly kernel
epsilon: 0.1
