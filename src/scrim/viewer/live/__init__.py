"""`scrim watch` and `scrim play`: a match in real time, shown in the browser."""
