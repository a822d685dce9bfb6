"""Building and running a design under Icarus or Verilator, and grading the run."""
