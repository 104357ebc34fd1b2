"""What the site holds: its pages and users, where they come from and how they render."""
