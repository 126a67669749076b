"""Live audio: who is speaking now, and what they have just said."""
