"""Learners, their work and the reports on it. The only SQL."""
