"""The detector's classes, and the settings that training and inference share."""

# A framed marker is a rectangle or corner brackets, whose strokes can be checked. Any other shape has to be taught.
CLASSES = ("framed", "other")
FRAMED, OTHER = range(2)
CONFIDENCE = 0.4
SCREEN_CELL = 16
