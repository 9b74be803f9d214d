"""From the text of a command to its parse tree."""
