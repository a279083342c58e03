"""Trading a funded account, through faults and restarts."""
