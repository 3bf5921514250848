"""Who plays whom: the pool, the results and the ratings."""
