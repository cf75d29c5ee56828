# A support vector machine.
_target_: sklearn.svm.SVC
kernel: rbf # or linear, poly, sigmoid
C: 1.0
gamma: scale # or a number; auto is 1 / columns
degree: 3 # of the poly kernel
_space_:
  C: {low: 0.1, high: 1000.0, log: true}
  gamma: {low: 0.0001, high: 1.0, log: true, when: {kernel: [rbf, poly, sigmoid]}}
  degree: {low: 2, high: 4, when: {kernel: poly}}
