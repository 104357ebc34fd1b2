"""The calls that pass on Confluence's own answers: raw CQL, a page, its children, the spaces."""
