"""--repeats auto: as many repeats as the result needs."""
