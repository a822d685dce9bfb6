"""Tools for people who make instances and testbenches."""
