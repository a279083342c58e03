"""From one wallet's indexed transfers to its trades, holdings and returns."""
