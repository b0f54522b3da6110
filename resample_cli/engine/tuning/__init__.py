"""From the candidates' scores to the chosen one."""
