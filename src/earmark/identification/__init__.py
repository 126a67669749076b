"""From speech to voiceprints, and from voiceprints to the names of known people."""
