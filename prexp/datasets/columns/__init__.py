"""Gives the columns of a sheet their roles, makes inputs and targets of them, and checks them."""
