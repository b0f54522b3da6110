"""The command line. Only this layer prints, writes files or exits."""
