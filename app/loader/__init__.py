"""From YAML to a frozen lesson: reading, checking and reloading."""
