"""The core operations that every formula is rewritten in, and their derivatives."""
