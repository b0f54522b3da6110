"""What `explain` finds: importances and weak slices."""
