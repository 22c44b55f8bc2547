"""What all agents share: their interface, the record of training, names and run folders."""
