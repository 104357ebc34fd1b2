"""What is being asked, and how else could it be put?"""
