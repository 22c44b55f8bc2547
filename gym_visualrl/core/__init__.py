"""What every environment is built on: the batched simulation, random streams, kernels, checks and drawing."""
