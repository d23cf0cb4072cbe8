"""The pages that a learner uses."""
