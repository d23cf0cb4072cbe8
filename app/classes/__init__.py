"""People, roster matching, scoring and summaries, as pure rules with no SQL and no HTTP."""
