"""wattsieve"""
