"""`combination=auto`: a search for the `blend` that does best on several tasks at once."""
