"""Turns markup and files into text. Nothing here does I/O."""
