"""A class for each contract, with the records that it returns and the checks made of it."""
