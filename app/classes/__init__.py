"""People, rosters and matching, as pure rules with no SQL and no HTTP."""
