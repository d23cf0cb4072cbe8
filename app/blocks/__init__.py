"""The general block types, each in its own module, and the base classes that they share."""
