"""get_page_history: which versions lie within the bounds, and what changed over them."""
