# Fisher's irises: 150 flowers, 4 measurements, 3 species.
source: builtin
name: iris
