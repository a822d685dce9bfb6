"""Result folders, rates and reports."""
