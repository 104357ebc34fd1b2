"""Which candidates come first, and which passage of each answers?"""
