"""ExportContent: a space or a subtree, page by page, as Markdown."""
