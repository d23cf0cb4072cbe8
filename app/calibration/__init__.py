"""The calibration plug-in: its statistics, blocks and operations, and `eighty audit`."""
