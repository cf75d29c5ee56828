# Your own images of lines of separate characters, to be read.
source: lines
path: ??? # a table with a row for each line: its image's path from the table's folder, and its text
test_path: null # for splitter=predefined
name: null # the table's name
image: null # the column that names image files
target: null # the column of transcripts; null: the last of the others
group: null # lines with one value here stay on one side of a split
encoding: null # of the table, such as gbk
ink: auto # dark or light
speck: 0.05 # a blot with less than this share of the largest character's ink is dirt
gap: null # parts closer than this share of a character's height are one; null: by each line's spacing
image_size: 16 # the side to which each character is scaled
