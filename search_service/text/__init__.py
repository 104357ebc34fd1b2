"""Words, their forms and their spelling, in Russian and English."""
