"""From the text of a formula to its terms. Nothing here knows any data."""
