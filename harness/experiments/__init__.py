"""What can be measured: one file for each kind under `kinds/`, and what they share."""
