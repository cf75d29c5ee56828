# Only imputes and encodes.
scale: none
