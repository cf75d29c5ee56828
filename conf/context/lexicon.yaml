# Each group spells one of some words, in the order of dataset.position.
method: lexicon
path: null # a text file with a word a line; null: the words that the training groups spell
