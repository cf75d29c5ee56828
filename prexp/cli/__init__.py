"""A module for each command, whose `main` takes the arguments and gives the exit status."""
