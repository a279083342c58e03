"""The whole journey on the sandbox: commit, draw, grade, verify, fund, trade and settle."""
