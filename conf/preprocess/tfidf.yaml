# As standard, with the settings of the TF-IDF weights that text columns get.
scale: standard
tfidf:
  terms: auto # words, characters; auto: characters where spaces do not divide the text
  ngram: null # the longest; null: 1 for words, 3 for characters
  min_count: 1 # of training rows that a term must be in
