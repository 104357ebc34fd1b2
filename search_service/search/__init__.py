"""A search from end to end: plan the requests, gather candidates, read them, rank them."""
