# Standardises, then keeps the leading principal components.
scale: standard
_target_: prexp.features.Pca
components: 0.95 # a number of them, or a share of the variance
