"""The market's reports laid out for people: as tables, as a daily message and as an image."""
