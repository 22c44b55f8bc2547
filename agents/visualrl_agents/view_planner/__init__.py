"""A planner over remembered views. It sees pictures and rewards, and nothing else."""
