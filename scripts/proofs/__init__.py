"""`make proofs`: runs halmos on solidity/proofs, and judges what it reports."""
