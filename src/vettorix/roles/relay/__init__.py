"""The relay, which sits the exam for people who have no gas."""
