# 442 patients, 10 measurements, and the disease's progression a year later, for regression.
source: builtin
name: diabetes
