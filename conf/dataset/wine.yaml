# 178 wines, 13 chemical measurements, 3 cultivars.
source: builtin
name: wine
