# Your own file or folder. What is null is worked out from the content; `prexp inspect FILE` shows how.
source: file
path: ???
test_path: null      # for splitter=predefined
name: null           # the file's name
target: null         # the last column; or a name, a position from 0, a list, a range such as "-6:", or none
group: null          # rows with one value here stay on one side of a split
group_pattern: null  # a regular expression for the part of that value to use
time: null           # the column that orders the rows, for splitter=time; or those of each sequence
position: null       # for context: the column that orders a group's rows, or two for a grid
weight: null         # the column of each row's weight, in fits and in metrics; none ignores a file's own
subgroups: []        # columns such as sex: the metrics are also given for each of their values
drop: []
text: []             # free text to use as an input
roles:               # overrides what the content suggests
  number: []
  category: []
  date: []
  identifier: []
gaps: []             # more words for a gap, such as -999
not_gaps: []         # words such as NA that are categories, and no gaps
decimal: null        # "." or ","
date_format: null    # such as "%d/%m/%Y"
merge_labels: null   # whether Yes and yes are one class, or one category
sequence: null       # in a long table: the column that names each sequence
format: null         # csv, excel, parquet, json, stata, spss, sas, arff, libsvm, npz, mat, ts, ucr, images, tu, graphml
header: null         # true or false
skip: null           # lines above the table
transpose: false     # true if each column is a sample
delimiter: null      # a character, or tab, space, comma, semicolon
encoding: null       # such as gbk
sheet: null          # of a workbook
image_size: null     # the side to which images are scaled
