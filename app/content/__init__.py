"""The types of a lesson's fields: Markdown, maths and computed values, with their errors."""
