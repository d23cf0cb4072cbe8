"""Code that runs inside a child. It may use only numpy and the standard library, and no files."""
