"""An estimator, which the engine fits on each split."""
