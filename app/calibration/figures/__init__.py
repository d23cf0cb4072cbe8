"""The figures and the written report about calibration."""
