"""Reads lessons from YAML, checks them, and reloads them when they change."""
