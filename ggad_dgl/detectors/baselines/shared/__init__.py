"""What several baselines are built from. The methods themselves are one folder up, a file each."""
