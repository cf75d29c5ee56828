# Standardises, then adds the products of columns.
scale: standard
_target_: prexp.features.Polynomial
degree: 2
