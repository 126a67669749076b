"""Words: phrases and windows, their languages, the recognisers, and a speaker for every word."""
