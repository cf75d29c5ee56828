# Every key has the value that it is given. A sweep with interval() also takes selection.budget and selection.search.
method: none
