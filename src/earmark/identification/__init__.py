"""Turns speech into voiceprints, and voiceprints into the names of known people."""
