# A Parzen-window density for each class.
_target_: prexp.learners.Parzen
bandwidth: null # the Gaussian window's standard deviation; null: Scott's rule
