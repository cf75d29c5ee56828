# Standardises, then keeps the columns with the highest F statistic.
scale: standard
_target_: prexp.features.KBest
k: 10
