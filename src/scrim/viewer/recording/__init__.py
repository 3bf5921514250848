"""Games saved as arrays, as videos and as trajectory sets, with no display."""
