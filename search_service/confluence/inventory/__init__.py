"""Lists every page and blog post of a space or a subtree, for an export.

The lists come from Confluence's database. Its search index lags, and leaves out archived pages.
"""
