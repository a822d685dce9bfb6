"""`simbench mutate`: grade a testbench by the wrong designs that it catches."""
