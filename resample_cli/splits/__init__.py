"""One file for each way of splitting rows. Each gives a Plan."""
