"""What the bot can be asked. A command takes a user and some words, and gives a `Reply`."""
