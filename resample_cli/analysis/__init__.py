"""From stored predictions to intervals, tests, warnings and gates. Nothing here fits."""
