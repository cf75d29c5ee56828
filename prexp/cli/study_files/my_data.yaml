# Your data. Use it with: prexp dataset=my_data
# `prexp inspect FILE` shows how a file is read, and `prexp dataset=file --cfg job` lists every key.
defaults: [file, _self_]

path: data.csv # from the folder in which you run prexp
target: null # the column to predict; null: the last
group: null # a column, such as a patient's id, whose rows must stay on one side of every split
drop: [] # columns to leave out
