# 569 tumours, 30 measurements, benign or malignant.
source: builtin
name: breast_cancer
