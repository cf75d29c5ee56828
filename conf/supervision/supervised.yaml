# Learns from labelled rows only.
method: supervised
hidden: 0.0 # the share of training labels to hide
