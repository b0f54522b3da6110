"""Which rows train and which test: one file per scheme, each giving a Plan."""
