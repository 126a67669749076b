"""OpenAI's Whisper: where its weights come from, their conversion, and the recogniser on CTranslate2."""
