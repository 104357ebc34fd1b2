"""CQL, from its text to the rows that match."""
