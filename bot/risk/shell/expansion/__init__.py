"""What is known about variables, streams and folders before a command runs."""
