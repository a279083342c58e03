"""What users ask to be told of, and the cycle that tells them."""
