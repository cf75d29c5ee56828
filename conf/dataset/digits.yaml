# 1,797 handwritten digits as images of 8 × 8.
source: builtin
name: digits
