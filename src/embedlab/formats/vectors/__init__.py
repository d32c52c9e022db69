"""Vector files, in the formats of other tools and in safetensors."""
