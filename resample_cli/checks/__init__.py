"""What is found about the data, the rules and the scores."""
