# Imputes, encodes, and scales numbers to the range 0 to 1.
scale: minmax
