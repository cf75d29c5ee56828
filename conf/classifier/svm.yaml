# A support vector machine.
_target_: sklearn.svm.SVC
kernel: rbf # or linear, poly, sigmoid
C: 1.0
gamma: scale # or a number; auto is 1 / columns
degree: 3 # of the poly kernel
