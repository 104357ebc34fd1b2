"""Reading: pages, comments and attachments as Markdown, in portions that fit a budget."""
