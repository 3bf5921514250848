"""Games: batches of matches, arrays in and arrays out. Nothing here knows of a learner."""
