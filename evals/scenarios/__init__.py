"""Four long conversations made from public texts, and questions asked at their end."""
