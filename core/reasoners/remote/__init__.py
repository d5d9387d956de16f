"""Claude and OpenAI-compatible servers, behind one set of prompts."""
