"""Search at play time: trying a few actions in copies of the match before taking one."""
