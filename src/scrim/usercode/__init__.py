"""The user's own Python and data, as the settings name them."""
