# Only the main metrics.
names: [minimal]
positive: null # of two classes; null: the dearer to miss, else 1, true or yes, else the rarer
rank: null # the metric that ranks the jobs; null: by the task, the costs and the classes' shares
unit: row # or group: one decision for each group, from the mean of its rows' posteriors
importance: false # how much the ranking metric loses when each column is shuffled
