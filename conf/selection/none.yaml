# Every key has the value that it is given.
method: none
