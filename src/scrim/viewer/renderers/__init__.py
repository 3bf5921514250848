"""How each game is drawn, on a page and in a video."""
