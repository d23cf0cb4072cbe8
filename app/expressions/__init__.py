"""The numpy expression language: parse, evaluate, trace and display."""
