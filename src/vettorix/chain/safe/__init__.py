"""A Safe multisig as the firm: reading one, and writing batches for its owners to sign."""
