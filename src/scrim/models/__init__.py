"""Networks, and the file that holds a policy."""
