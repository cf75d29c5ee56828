# Generated images of number plates, to be read.
source: plates
rows: 400 # lines
seed: 0
ink: auto # dark or light
speck: 0.05 # a blot with less than this share of the largest character's ink is dirt
gap: null # parts closer than this share of a character's height are one; null: by each line's spacing
image_size: 16 # the side to which each character is scaled
