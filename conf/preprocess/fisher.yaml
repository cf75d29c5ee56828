# Standardises, then projects on Fisher's discriminant directions.
scale: standard
_target_: prexp.features.Fisher
components: null # null: one fewer than the classes
