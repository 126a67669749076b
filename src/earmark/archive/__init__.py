"""Runs over many files, and work on the results that they saved."""
