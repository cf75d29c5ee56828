# Records stay in the output folder only.
backend: none
