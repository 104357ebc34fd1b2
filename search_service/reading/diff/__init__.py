"""What changed between two versions of a page, as text that a model can read. No I/O."""
