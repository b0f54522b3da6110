"""What happens round every command. The command line and the Python functions meet here."""
