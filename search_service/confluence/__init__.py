"""Which content matches, and what is in it? Everything that knows Confluence's REST API."""
