"""A font of 7 × 5 dots, so that drawn characters depend on no library's version."""

import numpy as np

# The lines of each character from the top, each as five bits in a digit of base 32.
_LINES = {
    "0": "EHJLPHE", "1": "4C4444E", "2": "EH1248V", "3": "U11E11U", "4": "26AIV22", "5": "VGU11HE",
    "6": "68GUHHE", "7": "V124888", "8": "EHHEHHE", "9": "EHHF12C", "A": "4AHHVHH", "B": "UHHUHHU",
    "C": "EHGGGHE", "D": "SIHHHIS", "E": "VGGUGGV", "F": "VGGUGGG", "G": "EHGNHHF", "H": "HHHVHHH",
    "I": "E44444E", "J": "72222IC", "K": "HIKOKIH", "L": "GGGGGGV", "M": "HRLLHHH", "N": "HHPLJHH",
    "O": "EHHHHHE", "P": "UHHUGGG", "Q": "EHHHLID", "R": "UHHUKIH", "S": "FGGE11U", "T": "V444444",
    "U": "HHHHHHE", "V": "HHHHHA4", "W": "HHHLLLA", "X": "HHA4AHH", "Y": "HHA4444", "Z": "V1248GV",
}  # fmt: skip


def glyph(character: str) -> np.ndarray:
    """Of a digit or a Latin letter, as a capital: 1 for ink."""
    lines = np.array([int(digit, 32) for digit in _LINES[character.upper()]])
    return (lines[:, None] >> np.arange(4, -1, -1) & 1).astype(float)
