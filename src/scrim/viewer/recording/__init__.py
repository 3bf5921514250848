"""Games saved as arrays, as films and as trajectory sets, with no display."""
