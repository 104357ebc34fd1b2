"""A body as its reader may see it: within the allowlist, and with what the view leaves out."""
