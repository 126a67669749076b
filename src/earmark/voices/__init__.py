"""Keeps the known people, and matches speakers to them."""
