"""The profiles of walks, as strings of steps: up, down and flat."""

import numpy as np

# The chances that a stretch is a hill, and that a hill's top has more on it.
LANDSCAPES = {"climb": (0.6, 0.4), "hills": (0.75, 0.2), "peak": (0.75, 0.85)}
_LONGEST, _SHORTEST = 32, 16
_GARBLED = 0.02


def trail(landscape: str, random: np.random.RandomState) -> str:
    """A climb ends higher than it began, and the others end level. A few have a step that was misread."""
    hilly, nested = LANDSCAPES[landscape]

    def stretch(room: int) -> str:
        if not room or random.rand() > hilly:
            return "f"
        return f"u{level(room - 1) if random.rand() < nested else ''}d"

    def level(room: int) -> str:
        return "".join(stretch(room) for _ in range(random.geometric(0.6)))

    steps = ""
    while not _SHORTEST <= len(steps) <= _LONGEST:
        parts = [level(6) for _ in range(random.randint(2, 6))]
        steps = ("u" if landscape == "climb" else "").join(parts)
    if random.rand() < _GARBLED:
        place = random.randint(len(steps))
        return f"{steps[:place]}?{steps[place + 1 :]}"
    return steps
