"""The tuned path: a stock tower's weights, run on the kernels that suit the hardware."""
