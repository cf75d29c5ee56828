# Turns texts or images into the vectors of a pretrained model, and standardises those.
scale: standard
embed: true
model: null # its name on the Hugging Face Hub, or its folder; null: all-MiniLM-L6-v2 for texts, dinov2-small for images
revision: null # a commit, tag or branch; null: the latest
white: null # the value of a white pixel; null: the least of 1, 16, 255 and 65535 that no pixel exceeds
