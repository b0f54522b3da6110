"""What `resample help` explains. The same tables are written into the manual."""
