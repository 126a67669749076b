"""Adds people to a voice library, with the checks that keep it right."""
