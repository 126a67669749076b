"""The local server: OpenAI's transcription endpoint, jobs, the voice library, and the page."""
