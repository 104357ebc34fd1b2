"""Sign-in through Confluence: an OAuth server that stores nothing. docs/sign-in.md has the flow."""
