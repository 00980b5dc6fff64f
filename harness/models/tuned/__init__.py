"""The tuned path: a stock tower's weights, run by one block on the kernels that suit the hardware."""
