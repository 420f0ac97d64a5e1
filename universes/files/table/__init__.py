"""World files with `data`, which name a table of measurements."""
