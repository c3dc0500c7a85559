"""From data and terms to a design: a spec of plain data, and rows that yield matrix blocks."""
