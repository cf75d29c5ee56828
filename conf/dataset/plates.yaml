# Generated images of number plates, to be read.
source: plates
rows: 400 # lines
seed: 0
ink: auto # dark or light
speck: 0.05 # a blot with less than this share of the largest character's ink is dirt
gap: 0.0 # parts that are closer than this share of the characters' height are one character
image_size: 16 # the side to which each character is scaled
