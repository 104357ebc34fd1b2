"""Who the credentials are, and what is remembered about them between calls."""
