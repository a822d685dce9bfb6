"""Everything that talks to a model: the three tasks, generation and the judge."""
