"""`simbench new`: an instance from a team's own RTL."""
