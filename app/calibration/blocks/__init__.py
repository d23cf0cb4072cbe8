"""The blocks about calibration."""
